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

  /// As `arm`, for a positive `length` that counts from when the wheel next reads the clock. That
  /// is within a few dozen microseconds or, if the worker stalls, two ticks of the monitor.
  void arm_undated(clock::duration length) noexcept;

  /// As `arm`, for a `length` that is not negative. A long one is left undated.
  void arm_after(clock::duration length) noexcept;

  /// Any thread. When a timer that has been armed is due; if it had no date, it gets one now.
  [[nodiscard]] clock::time_point settle_deadline() noexcept;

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

  /// While the timer is undated, its length with a minus sign.
  clock::time_point deadline_;
  /// The wheel that it was last armed on.
  timer_wheel* wheel_ = nullptr;
};

/// The deadline of a timer that has been armed, or the end of time for none.
inline clock::time_point deadline_of(timer* armed) noexcept {
  return armed != nullptr ? armed->settle_deadline() : clock::time_point::max();
}

}  // namespace whorl::detail
