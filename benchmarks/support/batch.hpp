// The inputs and checks of the parallel algorithms, shared so that contenders differ in nothing
// else.
#pragma once

#include <cstdint>
#include <vector>

#include "bench.hpp"

namespace bench {

enum class shape { even, skewed };

/// Scrambles a number, in about a nanosecond.
constexpr std::uint64_t mix(std::uint64_t value) {
  value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9;
  return value ^ (value >> 27);
}

/// The cost of one element: one `mix`, or 256 of them from `first_heavy` on.
struct element_work {
  std::uint64_t first_heavy;

  std::uint64_t operator()(std::uint64_t value) const {
    const int times = value < first_heavy ? 1 : 256;
    for (int i = 0; i < times; ++i) {
      value = mix(value);
    }
    return value;
  }
};

/// The data of `for`, `reduce` and `transform`. Skewed, the last 64th is four fifths of the work.
struct map_batch {
  map_batch(std::uint64_t size, shape form);

  /// Reports the time of one round, and how many elements of `output` are `work` of their index.
  report check_output(double seconds) const;

  /// Reports the time of one round, and the size if `sum` is that of all rounds (else 0).
  report check_sum(double seconds, std::uint64_t sum) const;

  std::uint64_t rounds;
  element_work work;
  std::vector<std::uint64_t> input;  ///< 0, 1, 2 and so on.
  std::vector<std::uint64_t> output;
};

/// The data of `sort`: random keys, of which nine in ten are among 16 values when skewed.
struct sort_batch {
  sort_batch(std::uint64_t size, shape form);

  /// Replaces `keys` with the next round's, so that no branch predictor learns them.
  void refill();

  /// Reports the time of one round, and the size if `keys` holds its keys in order (else 0).
  report check(double seconds) const;

  std::uint64_t rounds;
  std::vector<std::uint64_t> keys;

 private:
  shape form_;
  std::uint64_t drawn_ = 0;
  std::uint64_t fingerprint_ = 0;
};

}  // namespace bench
