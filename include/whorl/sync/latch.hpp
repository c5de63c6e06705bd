#pragma once

#include <whorl/sync/wait_group.hpp>

namespace whorl {

/// Opens for good when it has been counted down to zero. Any thread may use it, and the last task
/// to resume from a wait may destroy it at once. Destroying it while tasks wait aborts with a
/// message.
class latch {
 public:
  explicit latch(quantity count) noexcept : count_{count, "a latch"} {}

  /// Throws `usage_error`, and changes nothing, if the count would go below zero.
  void count_down(quantity count = 1) { count_.done(count); }

  /// Whether the count has reached zero.
  [[nodiscard]] bool is_open() const noexcept { return count_.pending() == 0; }

  /// Waits until the latch is open. Cancelling it throws `cancelled`.
  [[nodiscard]] wait_group::wait_operation wait() noexcept { return count_.wait(); }

 private:
  wait_group count_;
};

}  // namespace whorl
