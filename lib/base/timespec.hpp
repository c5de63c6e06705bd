#pragma once

#include <whorl/base/clock.hpp>

#include <algorithm>
#include <ctime>

namespace whorl::detail {

/// `length` is not negative.
inline timespec to_timespec(clock::duration length) noexcept {
  return {.tv_sec = length.count() / std::nano::den, .tv_nsec = length.count() % std::nano::den};
}

/// Zero if the deadline has passed.
inline timespec time_until(clock::time_point deadline) noexcept {
  const clock::time_point now = clock::now();
  return to_timespec(std::max(deadline, now) - now);
}

}  // namespace whorl::detail
