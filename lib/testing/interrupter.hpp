#pragma once

#include <whorl/core/fiber.hpp>
#include <whorl/core/group.hpp>

#include <cstdint>
#include <optional>

namespace whorl::detail {

/// Counts the suspension points of `interruptible` tasks, and cancels at the chosen one. It draws
/// no random number, so up to that point a run is the same as one that cancels later.
class interrupter {
 public:
  explicit interrupter(std::optional<std::uint64_t> point) noexcept
      : points_left_{point.value_or(0)} {}

  /// `running` is at an await, or is about to be resumed.
  void fiber_moves(const fiber& running) noexcept;

  /// What last moved has suspended or ended.
  void fiber_stopped() noexcept;

  void forget(const group& ended) noexcept;

  [[nodiscard]] bool has_cancelled() const noexcept { return has_cancelled_; }

 private:
  void count(group& victim) noexcept;

  std::uint64_t points_left_;
  group* moving_ = nullptr;
  bool has_cancelled_ = false;
};

}  // namespace whorl::detail
