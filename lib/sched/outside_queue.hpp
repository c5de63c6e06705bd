#pragma once

// Work that belongs to no worker yet. Wake-ups are kept apart, so that they can go on when there is
// no thread to spare for anything new.
//
// The queue has two ends, each with a lock, a list and a count of the jobs that have passed it. A
// taker whose list is empty swaps it for the pushers', so it never walks a list under their lock.
// The size is the difference of the counts, which a swap does not change.

#include <whorl/base/spin_lock.hpp>
#include <whorl/core/job.hpp>

#include <sched.h>

#include <array>
#include <atomic>
#include <concepts>
#include <cstddef>
#include <mutex>
#include <vector>

namespace whorl::detail {

class outside_queue {
 public:
  enum class kind : bool { wake_up, spawn };

  static constexpr std::size_t largest_batch = 256;

  static kind kind_of(const job& ready) noexcept {
    return ready.next_step == job::step::start ? kind::spawn : kind::wake_up;
  }

  /// Adds a job, and calls `announce` if `is_news` gives true. The job may be the runtime's last,
  /// so whoever destroys the runtime calls `await_pushers` first.
  void push(job& ready, kind what, std::predicate auto is_news,
            std::invocable auto announce) noexcept {
    std::unique_lock lock{back_.lock};
    back_.lists[slot(what)].push_back(ready);
    back_.processor.store(::sched_getcpu(), std::memory_order_relaxed);
    // Sequentially consistent, for idle_workers.hpp.
    back_.counts[slot(what)].fetch_add(1);
    if (is_news()) {
      announcers_.fetch_add(1, std::memory_order_relaxed);  // The lock publishes it.
      lock.unlock();
      announce();
      // Release: the runtime is not destroyed before this thread has done with it.
      announcers_.fetch_sub(1, std::memory_order_release);
    }
  }

  /// Returns once the pushers of all jobs that have been taken have left.
  void await_pushers() noexcept;

  /// The oldest jobs of a kind: not all, so that other workers get some.
  job_list take(kind what, std::size_t most = largest_batch) noexcept;

  /// For a task dump. Adds the jobs, which stay queued.
  void list(std::vector<job*>& jobs);

  [[nodiscard]] bool has(kind what) const noexcept { return size(what) != 0; }
  [[nodiscard]] std::size_t size() const noexcept {
    return size(kind::wake_up) + size(kind::spawn);
  }
  [[nodiscard]] bool empty() const noexcept { return size() == 0; }

  [[nodiscard]] bool was_fed_from_this_processor() const noexcept {
    return back_.processor.load(std::memory_order_relaxed) == ::sched_getcpu();
  }

 private:
  struct alignas(cache_line) end {
    spin_lock lock;
    /// At the back, that of the last pusher. Relaxed: it is a hint.
    std::atomic<int> processor{-1};
    std::array<job_list, 2> lists;
    std::array<std::atomic<std::size_t>, 2> counts{};
  };

  static constexpr std::size_t slot(kind what) noexcept { return static_cast<std::size_t>(what); }

  /// Acquire: the count of pushed jobs, which is read second, is not behind that of taken ones.
  [[nodiscard]] std::size_t size(kind what) const noexcept {
    const std::size_t taken = front_.counts[slot(what)].load(std::memory_order_acquire);
    return back_.counts[slot(what)].load() - taken;
  }

  end front_;
  end back_;
  std::atomic<unsigned> announcers_{0};
};

}  // namespace whorl::detail
