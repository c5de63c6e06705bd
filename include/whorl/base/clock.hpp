#pragma once

#include <chrono>

namespace whorl {

/// The clock of every sleep and deadline. It is `std::chrono::steady_clock`, and shares its time
/// points, except in a simulation, where it is virtual.
struct clock {
  using duration = std::chrono::nanoseconds;
  using rep = duration::rep;
  using period = duration::period;
  using time_point = std::chrono::steady_clock::time_point;
  static constexpr bool is_steady = true;

  /// Any thread may call it.
  static time_point now() noexcept;
};

namespace detail {

/// The time of a simulation.
class [[gnu::visibility("default")]] virtual_clock {
 public:
  /// While not null, what `clock::now()` reads on this thread.
  static inline constinit thread_local virtual_clock* current = nullptr;

  virtual clock::time_point read() noexcept = 0;

 protected:
  ~virtual_clock() = default;
};

/// Whether this thread is inside `testing::simulate`.
inline bool is_simulated() noexcept {
  return virtual_clock::current != nullptr;
}

/// Rounds up to the clock's unit. What is negative or not a number gives zero, and what is too
/// long gives the maximum.
template <class Rep, class Period>
constexpr clock::duration clamp_duration(std::chrono::duration<Rep, Period> span) noexcept {
  constexpr std::chrono::duration<double> longest = std::chrono::years{290};
  const std::chrono::duration<double> seconds = span;
  if (seconds > longest) {
    return clock::duration::max();
  }
  return seconds.count() > 0 ? std::chrono::ceil<clock::duration>(span) : clock::duration::zero();
}

template <class Duration>
constexpr clock::time_point clamp_time(
    std::chrono::time_point<std::chrono::steady_clock, Duration> time) noexcept {
  return clock::time_point{clamp_duration(time.time_since_epoch())};
}

/// `start + span` for a span that is not negative, or the end of time if that overflows.
constexpr clock::time_point later_by(clock::time_point start, clock::duration span) noexcept {
  return start > clock::time_point::max() - span ? clock::time_point::max() : start + span;
}

}  // namespace detail
}  // namespace whorl
