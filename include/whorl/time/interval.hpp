#pragma once

#include <whorl/base/clock.hpp>
#include <whorl/core/fallible.hpp>

#include <chrono>
#include <concepts>
#include <cstdint>

namespace whorl {

/// What an `interval` does when it is a whole period or more behind.
enum class missed_ticks : std::uint8_t {
  skip,   ///< Gives the latest tick at once, drops the earlier ones, and keeps to the schedule.
  burst,  ///< Gives every tick, without waiting, until it has caught up.
  delay,  ///< Gives one tick at once, and starts the schedule afresh from then.
};

/// Ticks at whole multiples of a period, so that lateness does not add up. It holds no timer
/// between ticks. One task may use it at a time.
class interval {
 public:
  /// The first tick is one period from now. Throws `usage_error` unless `period` is positive.
  template <class Rep, class Period>
  explicit interval(std::chrono::duration<Rep, Period> period,
                    missed_ticks policy = missed_ticks::skip)
      : interval{detail::later_by(clock::now(), detail::clamp_duration(period)), period, policy} {}

  /// The first tick is at `first`.
  template <class Duration, class Rep, class Period>
  interval(std::chrono::time_point<std::chrono::steady_clock, Duration> first,
           std::chrono::duration<Rep, Period> period, missed_ticks policy = missed_ticks::skip)
      : next_{detail::clamp_time(first)}, period_{detail::clamp_duration(period)}, policy_{policy} {
    detail::expects(period_ > clock::duration::zero(), "an interval's period must be positive");
  }

  explicit interval(std::integral auto) = delete;  // Pass a std::chrono duration, such as 100ms.

  /// Waits for the next tick, and gives the time at which it was due. Cancelling it throws
  /// `cancelled`, and uses up no tick.
  fallible<clock::time_point> tick();

 private:
  clock::time_point next_;
  clock::duration period_;
  missed_ticks policy_;
};

}  // namespace whorl
