#pragma once

#include <whorl/base/clock.hpp>

#include <chrono>

namespace whorl::detail {

/// Whether a thread should poll before it sleeps: only if that would have spared it its last sleep.
class poll_habit {
 public:
  explicit constexpr poll_habit(clock::duration longest) noexcept : longest_{longest} {}

  /// How long to poll this time.
  [[nodiscard]] clock::duration allowance() const noexcept {
    return pays_ ? longest_ : clock::duration::zero();
  }

  /// A wait that was slept through includes the waking, which polling would have saved.
  void note_wait(clock::duration lasted) noexcept {
    pays_ = lasted < (pays_ ? longest_ : longest_ + waking_cost);
  }

  void give_up() noexcept { pays_ = false; }

 private:
  static constexpr clock::duration waking_cost = std::chrono::microseconds{25};

  clock::duration longest_;
  bool pays_ = false;
};

}  // namespace whorl::detail
