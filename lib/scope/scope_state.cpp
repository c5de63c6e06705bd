#include <whorl/scope/scope_state.hpp>

#include <whorl/base/contract.hpp>
#include <whorl/core/worker_stack.hpp>

#include <utility>

namespace whorl::detail {

scope_state::scope_state(error_handler on_child_error) noexcept
    : spawn_group{on_child_error ? "a supervisor" : "a scope"},
      on_child_error_{std::move(on_child_error)} {}

scope_state::~scope_state() {
  for (possession* next = newest_possession_.load(); next != nullptr;) {
    delete std::exchange(next, next->older);
  }
}

void scope_state::adopt(possession& made) noexcept {
  made.older = newest_possession_.exchange(&made);
}

void scope_state::note_body_fiber() noexcept {
  body_ = context.current;
  context.newest_frame_size = 0;  // So a body that returns an older task is not checked.
}

void scope_state::note_body_frame(const void* frame) noexcept {
  body_frame_.store(reinterpret_cast<std::uintptr_t>(frame), std::memory_order_relaxed);
  body_frame_size_.store(context.newest_frame_size, std::memory_order_relaxed);
}

void scope_state::refuse_short_lived(const volatile void* borrowed) const {
  const auto address = reinterpret_cast<std::uintptr_t>(borrowed);
  // The compiler may keep a local on the worker's stack, if no suspension comes in its lifetime.
  const bool is_on_stack = is_on_worker_stack(const_cast<const void*>(borrowed));
  expects(
      !is_on_stack && address - body_frame_ >= body_frame_size_,
      "spawn was given a pointer or reference to a local of the scope's body, which ends before "
      "the child does; declare it outside with_scope, or use scope.make");
}

void scope_state::body_failed(failure why) noexcept {
  was_cut_short_ = true;
  fail(std::move(why));
}

void scope_state::member_failed(failure& why) noexcept {
  if (why.is_cancellation()) {
    // A child that was cancelled through its handle has not cut the scope short.
    if (is_cancelled()) {
      was_cut_short_ = true;
    }
  } else if (!on_child_error_) {
    fail(why.share());
  } else {
    try {
      on_child_error_(why.exception());
    } catch (...) {
      fail(failure::current_exception());
    }
  }
}

void scope_state::member_ended(fiber& member) noexcept {
  if (&member == body_) {
    enclosure::member_ended(member);  // NOLINT(bugprone-parent-virtual-call)
  } else {
    spawn_group::member_ended(member);
  }
}

failure* scope_state::verdict() noexcept {
  const bool has_failed = !first_failure().is_cancellation();
  // Only a cancellation that began with `scope.cancel()` stops here.
  const bool absorbs = is_cancelled_from_within();
  return has_failed || (was_cut_short_ && !absorbs) ? &first_failure() : nullptr;
}

}  // namespace whorl::detail
