#pragma once

#include <whorl/base/clock.hpp>

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>

namespace whorl::stress {

/// Random choices that depend on the seed alone, with any standard library. It is SplitMix64.
class dice {
 public:
  explicit dice(std::uint64_t seed) noexcept : state_{seed} {}

  std::uint64_t roll() noexcept {
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30U) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27U) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31U;
  }

  std::size_t below(std::size_t bound) noexcept { return roll() % bound; }
  bool one_in(std::size_t count) noexcept { return below(count) == 0; }

  template <class T, std::size_t Count>
  T one_of(const std::array<T, Count>& choices) noexcept {
    return choices[below(Count)];
  }

  /// Up to a quarter of a millisecond. All scales are equally likely, so that races are close.
  clock::duration moment() noexcept {
    return std::chrono::nanoseconds{below(std::size_t{256} << below(11))};
  }

 private:
  std::uint64_t state_;
};

}  // namespace whorl::stress
