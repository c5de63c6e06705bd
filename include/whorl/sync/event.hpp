#pragma once

#include <whorl/sync/direct_operation.hpp>

namespace whorl {

/// A flag that tasks can wait for. Any thread may use it, and the last task to resume from a wait
/// may destroy it at once. Destroying it while tasks wait aborts with a message.
class event {
 public:
  class wait_operation;

  /// Wakes all who wait, and lets later waits through.
  void set() noexcept;

  /// Makes later waits wait again. Those whom `set()` has woken stay woken.
  void reset() noexcept;

  /// Whether a wait would pass just now.
  [[nodiscard]] bool is_set() const noexcept;

  /// Waits until the event is set. Cancelling it throws `cancelled`.
  [[nodiscard]] wait_operation wait() noexcept;

 private:
  mutable wait_lock lock_;
  bool is_set_ = false;
  wait_queue waiters_{lock_, "an event"};
};

class event::wait_operation final : public detail::direct_operation<wait_operation> {
 public:
  explicit wait_operation(event& awaited) noexcept
      : direct_operation{awaited.waiters_}, event_{&awaited} {}

 private:
  friend direct_operation;

  [[nodiscard]] bool is_ready() const noexcept override { return event_->is_set_; }
  outcome<> finish() override { return {}; }

  event* event_;
};

inline event::wait_operation event::wait() noexcept {
  return wait_operation{*this};
}

}  // namespace whorl
