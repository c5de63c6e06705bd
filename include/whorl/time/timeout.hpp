#pragma once

#include <whorl/base/clock.hpp>
#include <whorl/core/fallible.hpp>
#include <whorl/sched/timer.hpp>
#include <whorl/scope/enclosure.hpp>

#include <chrono>
#include <concepts>
#include <utility>

namespace whorl {
namespace detail {

/// An enclosure that cancels its child at a deadline.
class timed_enclosure final : public enclosure, timer {
 public:
  explicit timed_enclosure(clock::time_point deadline) noexcept;
  explicit timed_enclosure(clock::duration limit) noexcept;
  ~timed_enclosure() { disarm(); }

  /// What the caller gets for a child that was cancelled.
  failure explain_cancellation(const char* call) noexcept;

 private:
  void end_at(clock::time_point deadline) noexcept;
  void expire() noexcept override { cancel(); }
};

template <class Limit, class T>
fallible<T> run_timed(Limit limit, task<T> child) {
  timed_enclosure region{limit};
  outcome<T> ended = co_await region.run(std::move(child));
  if (ended.is_cancellation()) {
    co_return region.explain_cancellation(std::same_as<Limit, clock::duration> ? "with_timeout"
                                                                               : "with_deadline");
  }
  co_return std::move(ended);
}

}  // namespace detail

/// Awaits `operand`, and cancels it after `limit`, counted from the await. If that cuts it short,
/// throws `system_error(timed_out)` once it has unwound. A result that it completes, even late, is
/// returned. Cancellation from outside stays `cancelled`.
template <class Rep, class Period, awaitable Operand>
auto with_timeout(std::chrono::duration<Rep, Period> limit, Operand&& operand) {
  return detail::run_timed(detail::clamp_duration(limit),
                           whorl::to_task(std::forward<Operand>(operand)));
}

/// As `with_timeout`, until a point in time.
template <class Duration, awaitable Operand>
auto with_deadline(std::chrono::time_point<std::chrono::steady_clock, Duration> deadline,
                   Operand&& operand) {
  return detail::run_timed(detail::clamp_time(deadline),
                           whorl::to_task(std::forward<Operand>(operand)));
}

task<> with_timeout(...) = delete;   // Pass a std::chrono duration and a call: (5s, f()).
task<> with_deadline(...) = delete;  // Pass a steady time and a call: (clock::now() + 5s, f()).

}  // namespace whorl
