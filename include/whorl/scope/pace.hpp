#pragma once

#include <whorl/base/clock.hpp>
#include <whorl/core/thread_context.hpp>

#include <algorithm>
#include <chrono>
#include <cstddef>

namespace whorl::detail {

/// Times a computation in *blocks*, and sizes each so that it lasts about four microseconds: short
/// enough to notice soon when the steps get dearer, and long enough to hide the clock's cost.
class pace {
 public:
  explicit pace(std::size_t block) noexcept : block_{block} {}

  /// How many steps to take next.
  [[nodiscard]] std::size_t block() const noexcept { return block_; }

  void resume() noexcept { since_ = clock::now(); }

  /// Notes that `steps` have been taken, and charges the time to the worker's budget as that many
  /// awaits would have, so that it looks at timers and I/O as often as ever.
  void block_ended(std::size_t steps) noexcept {
    const clock::time_point now = clock::now();
    const clock::duration lasted = std::clamp(now - since_, clock::duration{1}, longest_charge);
    since_ = now;
    context.budget -= static_cast<int>(lasted / one_await);
    const std::size_t fitting = steps * target.count() / static_cast<std::size_t>(lasted.count());
    block_ = std::clamp<std::size_t>(fitting, 1, std::min(steps * fastest_growth, largest_block));
  }

 private:
  static constexpr clock::duration target = std::chrono::microseconds{4};
  static constexpr clock::duration one_await = std::chrono::nanoseconds{10};
  static constexpr clock::duration longest_charge = std::chrono::seconds{1};
  static constexpr std::size_t fastest_growth = 16;
  /// For a clock that stands still, as in a simulation.
  static constexpr std::size_t largest_block = std::size_t{1} << 15U;

  std::size_t block_;
  clock::time_point since_;
};

}  // namespace whorl::detail
