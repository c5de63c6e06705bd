#pragma once

#include <whorl/base/clock.hpp>

#include <chrono>
#include <cstdint>

namespace whorl::detail {

/// Sizes a worker's budgets, and says when its turn has gone on long enough. It reads no clock and
/// no queue: the worker tells it of each *stretch*, which is the time between two rounds of chores.
class turn_clock {
 public:
  /// How long a budget should last.
  static constexpr clock::duration chore_interval = std::chrono::microseconds{40};

  /// Bounds the delay when cheap awaits give way to dear ones; the monitor bounds it too.
  static constexpr int largest_budget = 4096;

  /// Enough awaits for most tasks to reach their first wait.
  static constexpr int fresh_budget = 8;

  /// The turn of a computation that keeps only other computations waiting.
  static constexpr clock::duration long_turn = std::chrono::milliseconds{1};

  /// What waits in the worker's queues.
  enum class rivals : std::uint8_t { none, only_bundles, some };

  struct stretch {
    clock::duration lasted;
    /// What is left of the budget: nothing, unless the monitor has cut the stretch short.
    int unspent = 0;
    /// Whether it ends in a task that has never waited.
    bool is_in_fresh_task = false;
  };

  /// Called when a job from a queue begins a turn, which is in the middle of a stretch.
  void begin_turn() noexcept { turn_is_new_ = true; }

  /// Sizes the next budget, and gives true if the turn should now give way to `waiting`.
  [[nodiscard]] bool end_stretch(stretch ended, rivals waiting) noexcept;

  /// How many awaits and jobs the next stretch may take. At least one.
  [[nodiscard]] int budget() const noexcept { return budget_; }

 private:
  int budget_ = 1;
  /// The turn has not yet had a whole stretch to itself.
  bool turn_is_new_ = false;
  clock::duration turn_length_{};
};

}  // namespace whorl::detail
