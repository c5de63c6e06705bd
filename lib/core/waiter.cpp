#include <whorl/core/waiter.hpp>

namespace whorl {

bool waiter::suspend(void* frame) noexcept {
  if (fiber_ != nullptr) [[likely]] {
    fiber_->resume_at(frame);
    return fiber_->park(*this);
  }
  // The fiber steps aside before the operation, not after, so that it does not wait for its turn
  // with a lock in hand.
  const bool must_step_aside = detail::context.attend();
  detail::fiber& running = *detail::context.current;
  running.resume_at(frame);
  if (!must_step_aside) {
    return begin_and_park(running);
  }
  running.set_waiter(*this);
  running.next_step = detail::job::step::begin_wait;
  detail::context.step_aside(running);
  return true;
}

bool waiter::begin_and_park(detail::fiber& running) noexcept {
  if (fiber_ == nullptr && running.is_cancelled()) {
    return false;
  }
  fiber_ = &running;
  return !begin() && running.park(*this);
}

}  // namespace whorl
