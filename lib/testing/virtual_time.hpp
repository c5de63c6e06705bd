#pragma once

// The clock of a simulation, and its timers. Work takes no time, and when nothing can run the clock
// jumps to the next deadline.
//
// That alone would freeze time under a loop that never waits. So once tasks have been busy for many
// steps at one instant, each further step takes a microsecond; and ever longer while they wake and
// start nothing, since then they are only passing time. Either way the clock stops at each
// deadline.

#include <whorl/base/clock.hpp>

#include "sched/timer_wheel.hpp"

#include <chrono>
#include <cstddef>
#include <cstdint>

namespace whorl::detail {

class virtual_time final : public virtual_clock {
 public:
  /// Not zero, so that a test can subtract from it.
  static constexpr clock::time_point dawn{std::chrono::days{1}};

  [[nodiscard]] clock::time_point now() const noexcept { return now_; }
  timer_wheel& timers() noexcept { return timers_; }

  /// A task's look at the clock counts as a step.
  clock::time_point read() noexcept override {
    step();
    return now_;
  }

  void step() noexcept;

  /// Notes that a task has been woken or started, and how many are ready now.
  void progress(std::size_t ready) noexcept;

  [[nodiscard]] bool has_due_timer() noexcept { return timers_.next_deadline() <= now_; }
  void fire_one_timer() noexcept { timers_.expire(now_, 1); }

  /// Moves on to the next deadline. False if there is none before the end of time.
  bool jump() noexcept;

 private:
  void stop_at(clock::time_point deadline) noexcept;

  clock::time_point now_ = dawn;
  std::uint64_t steps_since_deadline_ = 0;
  std::uint64_t steps_since_progress_ = 0;
  /// The most tasks that have been ready or asleep together since the last deadline.
  std::size_t crowd_ = 0;
  timer_wheel timers_{timer_wheel::timekeeping::simulated};
};

}  // namespace whorl::detail
