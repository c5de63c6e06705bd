#pragma once

#include <whorl/base/spin_lock.hpp>
#include <whorl/core/job.hpp>

#include <array>
#include <atomic>
#include <concepts>
#include <cstddef>
#include <mutex>
#include <vector>

namespace whorl::detail {

/// Work that belongs to no worker yet. Wake-ups are kept apart, so that they can go on when there
/// is no thread to spare for anything new.
class outside_queue {
 public:
  enum class kind : bool { wake_up, spawn };

  static constexpr std::ptrdiff_t largest_batch = 256;

  static kind kind_of(const job& ready) noexcept {
    return ready.next_step == job::step::start ? kind::spawn : kind::wake_up;
  }

  /// The job may be the runtime's last, so `announce` is called with the lock still held, and
  /// whoever destroys the runtime calls `await_pushers` first.
  void push(job& ready, kind what, std::invocable auto announce) noexcept {
    const std::lock_guard lock{mutex_};
    lists_[slot(what)].push_back(ready);
    resize(what, 1);
    announce();
  }

  void await_pushers() noexcept { const std::lock_guard lock{mutex_}; }

  /// The oldest jobs of a kind: not all, so that other workers get some.
  job_list take(kind what, std::ptrdiff_t most = largest_batch) noexcept {
    job_list batch;
    job_list& from = lists_[slot(what)];
    const std::lock_guard lock{mutex_};
    std::ptrdiff_t taken = 0;
    for (; taken < most && !from.empty(); ++taken) {
      batch.push_back(*from.pop_front());
    }
    resize(what, -taken);
    return batch;
  }

  /// For a task dump. Adds the jobs, which stay queued.
  void list(std::vector<job*>& jobs) {
    const std::lock_guard lock{mutex_};
    for (const job_list& each : lists_) {
      each.list(jobs);
    }
  }

  [[nodiscard]] bool has(kind what) const noexcept { return sizes_[slot(what)].load() != 0; }
  [[nodiscard]] std::size_t size() const noexcept { return sizes_[0].load() + sizes_[1].load(); }
  [[nodiscard]] bool empty() const noexcept { return size() == 0; }

 private:
  static constexpr std::size_t slot(kind what) noexcept { return static_cast<std::size_t>(what); }

  // Relaxed: it is written under the lock, and the announcement orders it for a would-be sleeper.
  void resize(kind what, std::ptrdiff_t change) noexcept {
    std::atomic<std::size_t>& size = sizes_[slot(what)];
    size.store(size.load(std::memory_order_relaxed) + change, std::memory_order_relaxed);
  }

  std::mutex mutex_;
  std::array<job_list, 2> lists_;
  alignas(cache_line) std::array<std::atomic<std::size_t>, 2> sizes_{};
};

}  // namespace whorl::detail
