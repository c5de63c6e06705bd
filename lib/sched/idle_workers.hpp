#pragma once

// Who is looking for work, and who is asleep. The rule is that new work wakes a sleeper only if
// nobody is searching; in return, a searcher that gives up looks once more after it has said so,
// and the last one to find work wakes another.
//
// Both counts are in one word, which a producer and a would-be sleeper each change after and before
// touching the queues. Those changes are ordered, so one of the two sees the other. The exception
// is a worker that produces while the word is zero: all others are busy, and to save a fence it
// only reads. Should that race with a worker that runs dry, searches and sleeps in the meantime,
// the job still runs, because the producer is awake.

#include <whorl/base/spin_lock.hpp>
#include <whorl/sched/driver.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <vector>

namespace whorl::detail {

class idle_workers {
 public:
  explicit idle_workers(std::size_t workers) { sleepers_.reserve(workers); }

  /// Called after queueing work that another worker could take.
  void notify() noexcept;

  /// The same from a worker, which will get to the work itself if nobody else does.
  void notify_from_worker() noexcept {
    if (counts_.load(std::memory_order_relaxed) != 0) {
      notify();
    }
  }

  void begin_search() noexcept { counts_.fetch_add(one_searcher); }

  /// True if nobody is searching any more.
  bool end_search() noexcept { return searchers(counts_.fetch_sub(one_searcher)) == 1; }

  /// Turns a searcher into a sleeper. It must look for work once more before it waits.
  void begin_sleep(driver& bed) noexcept;

  /// Turns a sleeper into a searcher, if a notification has not done so already.
  void end_sleep(driver& bed) noexcept;

  [[nodiscard]] std::size_t sleeping() const noexcept { return counts_.load() / one_sleeper; }

 private:
  static constexpr std::uint64_t one_searcher = 1;
  static constexpr std::uint64_t one_sleeper = std::uint64_t{1} << 32U;
  static constexpr std::uint64_t searchers(std::uint64_t counts) { return counts % one_sleeper; }
  static constexpr bool needs_waking(std::uint64_t counts) {
    return counts != 0 && searchers(counts) == 0;
  }

  alignas(cache_line) std::atomic<std::uint64_t> counts_{0};
  alignas(cache_line) std::mutex mutex_;
  /// The last to sleep is woken first: its caches are the warmest.
  std::vector<driver*> sleepers_;
};

}  // namespace whorl::detail
