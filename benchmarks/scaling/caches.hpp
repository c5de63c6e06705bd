#pragma once

#include <bitset>
#include <cstddef>
#include <cstdint>
#include <unordered_map>

namespace scaling {

inline constexpr std::size_t most_cores = 128;

/// Which cores hold a copy of each cache line. No cache is ever full.
class caches {
 public:
  /// True if the line had to come from another core.
  bool read(std::size_t core, std::uintptr_t address);

  /// True if another core held the line, and has now lost it.
  bool write(std::size_t core, std::uintptr_t address);

  /// The most such writes that one line has had.
  [[nodiscard]] std::uint64_t writes_to_hottest_line() const;

  void forget_writes();

 private:
  struct line {
    std::bitset<most_cores> holders;
    bool is_written = false;
    std::uint64_t shared_writes = 0;
  };

  line& line_at(std::uintptr_t address);

  std::unordered_map<std::uintptr_t, line> lines_;
};

}  // namespace scaling
