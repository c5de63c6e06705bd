#pragma once

#include <whorl/core/fiber.hpp>
#include <whorl/core/outcome.hpp>
#include <whorl/core/waiter.hpp>

#include <coroutine>

namespace whorl {
namespace detail {

class yield_awaiter : public native_awaiter {
 public:
  bool await_ready() const noexcept { return false; }

  template <class Promise>
  bool await_suspend(std::coroutine_handle<Promise> awaiting) const noexcept {
    fiber& running = *context.current;
    running.resume_at(frame_of(awaiting));
    context.next = thread_context::suspended;
    context.hooks->requeue(running);
    return true;
  }

  outcome<> await_outcome() const noexcept {
    return context.current->is_cancelled() ? failure::cancellation() : outcome<>{};
  }
  void await_resume() const { await_outcome().take(); }
};

class checkpoint_awaiter : public yield_awaiter {
 public:
  bool await_ready() const noexcept { return !context.needs_attention() || !context.attend(); }

  template <class Promise>
  bool await_suspend(std::coroutine_handle<Promise> awaiting) const noexcept {
    context.current->resume_at(frame_of(awaiting));
    context.step_aside(*context.current);
    return true;
  }
};

}  // namespace detail

/// Goes to the back of the worker's queue. Throws `cancelled` if the task is being cancelled.
[[nodiscard]] inline detail::yield_awaiter yield() noexcept {
  return {};
}

/// Lets other work run if some is due, and otherwise costs about a nanosecond. Put one in long
/// loops. Throws `cancelled` if the task is being cancelled.
[[nodiscard]] inline detail::checkpoint_awaiter checkpoint() noexcept {
  return {};
}

}  // namespace whorl
