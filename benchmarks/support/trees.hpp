// The awkward trees, shared so that contenders differ only in how they fork.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace bench {

/// How many of a subtree's leaves, two or more, go to its first child.
using split = std::uint64_t (*)(std::uint64_t leaves);

constexpr std::uint64_t in_half(std::uint64_t leaves) {
  return leaves / 2;
}

/// One child, now the first and now the second, gets a hundredth.
constexpr std::uint64_t unevenly(std::uint64_t leaves) {
  const std::uint64_t few = leaves / 100 + 1;
  return leaves % 3 == 0 ? few : leaves - few;
}

/// Space that a parent lends to its children: each finds its count of leaves at one end.
template <std::size_t Bytes>
struct scratch {
  scratch(std::uint64_t leaves, std::uint64_t first_share) {
    words.front() = first_share;
    words.back() = leaves - first_share;
  }

  std::array<std::uint64_t, Bytes / sizeof(std::uint64_t)> words;
};

}  // namespace bench
