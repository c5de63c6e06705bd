// Counts the ways to place n queens on a chessboard, with a task for every partial placement.

#include <whorl/whorl.hpp>

#include <fmt/format.h>
#include <CLI/CLI.hpp>

#include <array>
#include <bit>
#include <numeric>

namespace {

constexpr unsigned largest_board = 24;

/// The squares of the next row, as bits.
struct row {
  std::uint32_t free_columns;
  std::uint32_t attacked_from_left = 0;
  std::uint32_t attacked_from_right = 0;
};

whorl::task<std::uint64_t> count_placements(row next) {
  if (next.free_columns == 0) {
    co_return 1;
  }
  std::array<row, largest_board> choices{};
  std::size_t count = 0;
  std::uint32_t safe = next.free_columns & ~next.attacked_from_left & ~next.attacked_from_right;
  for (; safe != 0; safe &= safe - 1) {
    const std::uint32_t queen = 1U << std::countr_zero(safe);
    choices[count++] = {next.free_columns ^ queen, (next.attacked_from_left | queen) << 1U,
                        (next.attacked_from_right | queen) >> 1U};
  }
  const std::vector<std::uint64_t> counts =
      co_await whorl::when_all(count, [&](std::size_t i) { return count_placements(choices[i]); });
  co_return std::reduce(counts.begin(), counts.end());
}

}  // namespace

int main(int argc, char** argv) try {
  unsigned size = 13;
  std::size_t workers = 0;
  double limit = 60;

  CLI::App app{"Counts the solutions of the n-queens puzzle."};
  app.option_defaults()->always_capture_default();
  app.add_option("size", size, "The side of the board")->check(CLI::Range(1U, largest_board));
  app.add_option("--workers", workers, "Threads; 0 means one for each processor");
  app.add_option("--seconds", limit, "When to give up")->check(CLI::PositiveNumber);
  CLI11_PARSE(app, argc, argv);

  // The computation has no code for the time limit: every when_all sees the cancellation.
  const std::uint64_t solutions =
      whorl::run({.workers = workers}, whorl::with_timeout(std::chrono::duration<double>{limit},
                                                           count_placements({(1U << size) - 1})));
  fmt::print("{} solutions\n", solutions);
} catch (const std::exception& error) {
  fmt::print(stderr, "queens: {}\n", error.what());
  return 1;
}
