#pragma once

// Every random choice that the library makes comes from one generator for each thread, so that a
// simulation on one thread repeats exactly once it has been seeded. Not for secrets.

#include <cstdint>

namespace whorl::detail {

/// Restarts this thread's generator. One that is never seeded differs by thread and by process.
void seed_random(std::uint64_t seed) noexcept;

std::uint64_t random_bits() noexcept;

/// From zero up to but not including `bound`, which must be positive.
inline std::uint64_t random_below(std::uint64_t bound) noexcept {
  __extension__ using wide = unsigned __int128;
  return static_cast<std::uint64_t>(wide{random_bits()} * bound >> 64U);
}

/// From zero up to but not including one.
inline double random_fraction() noexcept {
  return static_cast<double>(random_bits() >> 11U) * 0x1p-53;
}

}  // namespace whorl::detail
