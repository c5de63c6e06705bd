// The n-queens board, shared so that every C++ contender does the same work between forks.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <stdexcept>

namespace bench {

/// A board whose first rows hold one queen each. Tasks take it by value.
class board {
 public:
  static constexpr std::size_t max_size = 14;

  /// Leaves the board unset, so that an array for `successors` costs nothing to make.
  board() = default;

  /// An empty board. Throws `std::length_error` past `max_size`.
  explicit board(std::size_t size) : columns_{}, size_{static_cast<std::uint8_t>(size)}, rows_{0} {
    if (size > max_size) {
      throw std::length_error{"a board has at most 14 rows"};
    }
  }

  bool full() const { return rows_ == size_; }

  /// Writes every board that has one more queen, safely placed, and returns how many there are.
  std::size_t successors(std::array<board, max_size>& boards) const {
    std::size_t count = 0;
    for (std::uint8_t column = 0; column < size_; ++column) {
      if (safe(column)) {
        board& next = boards[count++] = *this;
        next.columns_[next.rows_++] = column;
      }
    }
    return count;
  }

 private:
  bool safe(int column) const {
    for (std::uint8_t row = 0; row < rows_; ++row) {
      const int across = columns_[row] - column;
      const int down = rows_ - row;
      if (across == 0 || across == down || across == -down) {
        return false;
      }
    }
    return true;
  }

  std::array<std::uint8_t, max_size> columns_;
  std::uint8_t size_;
  std::uint8_t rows_;
};

}  // namespace bench
