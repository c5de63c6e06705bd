#pragma once

// How the monitor tells what a worker is up to, at no cost to the worker beyond a counter.
//
// A worker that is awake and has not done its chores since the last tick is *stalled*. It is then
// *blocked* if its thread's CPU clock all but stands still, and otherwise *running*. The clock also
// stands still for a thread that waits for a core, which more threads would only make worse, so
// the kernel is asked before the verdict is given.

#include <whorl/base/clock.hpp>
#include <whorl/base/owned_counter.hpp>
#include <whorl/base/spin_lock.hpp>
#include <whorl/core/thread_context.hpp>

#include <sys/types.h>

#include <atomic>
#include <cstdint>
#include <ctime>

namespace whorl::detail {

class alignas(cache_line) vitals {
 public:
  // On the worker's thread.

  /// Comes before the thread first wakes up.
  void attach_this_thread() noexcept;

  void beat() noexcept {
    // Relaxed: a demand that this overwrites comes again at the next tick.
    chores_overdue_.store(false, std::memory_order_relaxed);
    heartbeat_.increment();
  }
  void fall_asleep() noexcept { is_asleep_.store(true, std::memory_order_relaxed); }
  /// Release: a worker that is seen awake is seen with its thread.
  void wake_up() noexcept { is_asleep_.store(false, std::memory_order_release); }

  /// Any thread. Whether the worker was found stalled, and has done no chores since.
  [[nodiscard]] bool chores_overdue() const noexcept {
    return chores_overdue_.load(std::memory_order_relaxed);
  }

  // On the monitor's thread.

  /// Called once a tick. Demands the chores of a worker that it finds stalled.
  void examine(clock::time_point now) noexcept;

  [[nodiscard]] bool is_stalled() const noexcept { return ticks_stalled_ != 0; }
  [[nodiscard]] const thread_context& thread() const noexcept { return *thread_; }
  [[nodiscard]] bool is_blocked() const noexcept { return is_blocked_; }

  [[nodiscard]] clock::duration time_stalled() const noexcept { return time_stalled_; }

  // For how many ticks in a row.
  [[nodiscard]] std::uint64_t ticks_stalled() const noexcept { return ticks_stalled_; }
  [[nodiscard]] std::uint64_t ticks_unblocked() const noexcept { return ticks_unblocked_; }
  [[nodiscard]] std::uint64_t ticks_asleep() const noexcept { return ticks_asleep_; }
  void forget_sleep() noexcept { ticks_asleep_ = 0; }

 private:
  [[nodiscard]] bool judge_blocked(clock::time_point now) noexcept;

  owned_counter heartbeat_;
  std::atomic<bool> is_asleep_{true};
  std::atomic<bool> chores_overdue_{false};
  thread_context* thread_ = nullptr;
  pid_t thread_id_ = 0;
  clockid_t cpu_clock_ = 0;

  alignas(cache_line) std::uint64_t heartbeat_seen_ = 0;
  clock::time_point time_seen_;
  clock::duration cpu_time_seen_{};
  clock::duration time_stalled_{};
  std::uint64_t ticks_stalled_ = 0;
  std::uint64_t ticks_unblocked_ = 0;
  std::uint64_t ticks_asleep_ = 0;
  bool is_blocked_ = false;
};

}  // namespace whorl::detail
