#include <whorl/core/group.hpp>

#include <whorl/base/contract.hpp>

#include "core/cancellation.hpp"

#include <mutex>

namespace whorl::detail {

void group::cancel() noexcept {
  cancellation sweep;
  const std::lock_guard lock{lock_};
  if (cancelled_.update_fenced([](bool) { return true; })) {
    return;
  }
  // Sequentially consistent, like `admit` and `member_must_link`: a member that is not counted
  // here finds the group cancelled when it starts.
  if (pending_.load() > linked_count_) {
    sweep.alert_workers();
  }
  for (fiber& member : linked_) {
    sweep.mark(member);
  }
}

bool group::withdraw() noexcept {
  cancel();
  return false;
}

group* group::as_group() noexcept {
  return this;
}

void group::start(fiber& /*member*/) noexcept {
  abort_with("a fiber was queued to be started by a group that starts none");
}

bool group::admit() noexcept {
  return pending_.update([](std::size_t pending) { return pending != 0 ? pending + 1 : 0; }) != 0;
}

bool group::attach_locked(cancellation& sweep) noexcept {
  if (attached_.load(std::memory_order_relaxed)) {
    return false;
  }
  attached_.store(true, std::memory_order_relaxed);
  if (fiber_ != nullptr) {
    fiber_->set_waiter(*this);
    sweep.set(*fiber_, fiber::attached);
  }
  return true;
}

void group::give_up_inline(std::size_t quiet_shares, fiber* ended) noexcept {
  context.current = fiber_;
  // Parking will link the owner and attach the group. A member that is doing the same just now does
  // no harm: the slot takes the same waiter and the same bit twice.
  attached_.store(true, std::memory_order_relaxed);
  if (ended != nullptr) {
    member_ended(*ended);
  }
  if (quiet_shares != 0) {
    leave(quiet_shares);
  }
}

void group::unlink_slowly(fiber& member) noexcept {
  const std::lock_guard lock{lock_};
  linked_.erase(member);
  --linked_count_;
}

fiber* group::release(std::size_t shares) noexcept {
  // Acquire-release: the last to leave sees every member's result, and hands them to the owner.
  // Where nobody can be admitted, one who sees only its own shares left need not count them off.
  if ((admits_ || pending_.load(std::memory_order_acquire) != shares) &&
      pending_.fetch_sub(shares) != shares) {
    return nullptr;
  }
  fiber* const waiting = fiber_;
  if (waiting == nullptr) {
    emptied();
  }
  return waiting;
}

void group::leave(std::size_t shares) noexcept {
  if (fiber* const waiting = release(shares); waiting != nullptr && waiting->signal()) {
    // Going on at once keeps a computation depth-first, and so its memory bounded.
    context.successor = waiting;
  }
}

void group::leave_from_anywhere() noexcept {
  if (fiber* const waiting = release(1)) {
    waiting->wake();
  }
}

void group::fail(failure why) noexcept {
  if (why.is_cancellation()) {
    return;
  }
  bool is_further = false;
  {
    const std::lock_guard lock{lock_};
    if (first_failure_.is_cancellation()) {
      first_failure_ = std::move(why);
    } else {
      // The same exception arrives twice when a sibling has read it from a handle.
      is_further = why.exception() != first_failure_.exception();
    }
  }
  if (is_further) {
    inherited_->home->report(std::move(why));  // NOLINT(bugprone-use-after-move)
  }
  cancel();
}

}  // namespace whorl::detail
