#pragma once

#include <whorl/base/clock.hpp>
#include <whorl/base/random.hpp>

#include <cstdint>

namespace whorl::detail {

/// True with that probability.
inline bool chance(double probability) noexcept {
  return probability > 0 && random_fraction() < probability;
}

inline clock::duration random_duration(clock::duration least, clock::duration most) noexcept {
  const std::uint64_t spread = static_cast<std::uint64_t>((most - least).count()) + 1;
  return least + clock::duration{static_cast<clock::rep>(random_below(spread))};
}

}  // namespace whorl::detail
