#pragma once

// When spares come and go. All of this runs on the monitor's thread, once a tick.
//
// The aim is to have as many threads that are not blocked as there are regulars. While there are
// fewer and work waits, spares are enlisted for `everything`. A blocked thread comes back
// unannounced, so a spare is one more worker, never a replacement, and is dismissed afterwards.
//
// A thread that runs a long task is not made up for, or a thousand computations would become a
// thousand threads. But when no thread is left to answer, one spare, the *stand-in*, is enlisted
// for `wake_ups`: it runs what timers, I/O and other threads have woken, and starts nothing new.
// A task that was already queued behind a long one, halfway to its next wait, joins those in time.
//
//     everything, wake_ups  --monitor-->  dismissed  --spare-->  benched  --monitor-->  retired
//
// The monitor may recall one that is `benched` to either duty, and one that is `dismissed` to
// `everything`.
//
// Only the spare can say that it is `benched`, having passed on all its work. So one that is
// `retired` runs no more tasks, and the monitor never reaches into a thread that may have ended.

#include <whorl/sched/driver.hpp>

#include "sched/scheduler_limits.hpp"
#include "sched/worker.hpp"

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace whorl::detail {

class spares {
 public:
  explicit spares(scheduler& home) noexcept : home_{&home} {}

  /// Enlists, dismisses and retires, going by the workers' vitals.
  void muster() noexcept;

  /// Any thread.
  [[nodiscard]] bool has_stand_in() const noexcept { return stand_in_.load() != nullptr; }

  /// Any thread. Has the stand-in, if there is one, look for wake-ups.
  void alert_stand_in() const noexcept {
    if (const worker* const present = stand_in_.load()) {
      present->io().interrupt();
    }
  }

 private:
  struct headcount {
    /// Threads that take all work, and do their chores or sleep.
    std::size_t responsive = 0;
    /// Threads in a long task, whatever their duty.
    std::size_t running = 0;
    /// Those of both kinds that have not been blocked lately.
    std::size_t steady = 0;
  };

  [[nodiscard]] headcount count_heads() const noexcept;
  [[nodiscard]] bool wake_ups_wait() const noexcept;
  [[nodiscard]] bool is_too_soon_for_stand_in() const noexcept;
  [[nodiscard]] std::uint64_t doubled_for_each_loss(std::uint64_t ticks) const noexcept;
  void reinforce(std::size_t missing, bool is_anyone_responsive) noexcept;
  void sift_stalled() noexcept;
  void review_stand_in(const headcount& heads, bool is_short_handed) noexcept;
  void release_surplus(std::size_t steady) noexcept;
  /// Null at the cap, or if the system refuses.
  worker* enlist(duty wanted) noexcept;
  worker* recall(duty wanted) noexcept;
  worker* recruit(duty wanted) noexcept;

  scheduler* home_;
  bool replaces_stand_in_ = limits_for_new_schedulers.replaces_stand_in;
  std::atomic<worker*> stand_in_{nullptr};
  /// The stand-in, even after its dismissal, until it gets another duty.
  worker* last_stand_in_ = nullptr;
  std::uint64_t ticks_answered_ = 0;
  /// How often the stand-in has got stuck since a worker last answered for a while.
  unsigned stand_ins_lost_ = 0;
  std::uint64_t ticks_since_reinforced_ = 0;
  std::uint64_t ticks_until_retry_ = 0;
  bool has_reported_refusal_ = false;
};

}  // namespace whorl::detail
