#pragma once

#include <whorl/base/clock.hpp>
#include <whorl/base/intrusive_list.hpp>

namespace whorl::detail {

class timer_wheel;

/// Something that happens at a time, on the wheel of the worker that armed it. It may be moved
/// only before it is armed.
class timer : public list_node {
 public:
  /// On a worker only. The timer must be neither armed nor expiring.
  void arm(clock::time_point deadline) noexcept;

  /// Any thread. True if the timer was armed and will now not expire.
  bool try_disarm() noexcept;

  /// As `try_disarm`, and waits for an `expire()` that is under way on another thread, so that the
  /// timer may be destroyed.
  bool disarm() noexcept;

 protected:
  explicit timer(clock::time_point deadline = {}) noexcept : deadline_{deadline} {}
  timer(timer&& unarmed) noexcept : timer{unarmed.deadline_} {}
  ~timer() = default;

  [[nodiscard]] clock::time_point deadline() const noexcept { return deadline_; }

  /// Called with no lock held, on any of the runtime's threads, never before the deadline. The
  /// wheel does not touch the timer again.
  virtual void expire() noexcept = 0;

 private:
  friend class timer_wheel;

  clock::time_point deadline_;
  /// The wheel that it was last armed on.
  timer_wheel* wheel_ = nullptr;
};

}  // namespace whorl::detail
