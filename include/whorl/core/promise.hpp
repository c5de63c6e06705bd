#pragma once

#include <whorl/base/contract.hpp>
#include <whorl/base/moved.hpp>
#include <whorl/core/awaitable.hpp>
#include <whorl/core/foreign_awaiter.hpp>
#include <whorl/core/frame_pool.hpp>
#include <whorl/core/outcome.hpp>
#include <whorl/core/thread_context.hpp>

#include <coroutine>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

// g++ gives this warning, wrongly, for every coroutine in a header whose frame holds a lambda.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic ignored "-Wsubobject-linkage"
#endif

namespace whorl::detail {

/// Who carries on when a coroutine has finished: see `thread_context::next`.
struct return_address {
  std::uintptr_t continuation = thread_context::end_of_fiber;
};

/// Where a coroutine leaves its result. It lives with whoever awaits, so that the frame can free
/// itself as it returns.
template <class T>
struct completion : return_address {
  outcome<T> result = failure::cancellation();
};

/// Stands for an awaiter that outlives it. g++ 12 would copy one that it got by reference.
template <class Awaiter>
class awaiter_ref {
 public:
  explicit awaiter_ref(Awaiter& awaiter) noexcept : awaiter_{&awaiter} {}
  [[gnu::always_inline]] bool await_ready() { return awaiter_->await_ready(); }
  template <class Promise>
  bool await_suspend(std::coroutine_handle<Promise> awaiting) {
    return awaiter_->await_suspend(awaiting);
  }
  [[gnu::always_inline]] decltype(auto) await_resume() { return awaiter_->await_resume(); }

 private:
  Awaiter* awaiter_;
};

/// What all coroutines that run on a fiber share.
class promise_base : public native_promise, public pooled_frame {
 public:
  static void* operator new(std::size_t size) {
    context.newest_frame_size = size;
    return pooled_frame::operator new(size);
  }

  static promise_base& of(void* frame) noexcept {
    return std::coroutine_handle<promise_base>::from_address(frame).promise();
  }

  std::suspend_always initial_suspend() const noexcept { return {}; }

  template <awaitable Operand>
  [[gnu::always_inline]] decltype(auto) await_transform(Operand&& operand) {
    if constexpr (!native_awaitable<Operand>) {
      return foreign_awaiter<Operand>{std::forward<Operand>(operand)};
    } else if constexpr (!std::derived_from<std::remove_cvref_t<Operand>, native_awaiter>) {
      return std::forward<Operand>(operand).operator co_await();
    } else if constexpr (built_by_gcc_12) {
      return awaiter_ref{operand};
    } else {
      return (operand);
    }
  }

  void await_transform(...) = delete;  // Await a non-const task or operation: f(), sleep_for(1s).

  /// Set when the coroutine is awaited, and not before.
  return_address* caller;

 protected:
  promise_base() noexcept {}  // NOLINT(modernize-use-equals-default): that may zero `caller`.

  void* own_frame() noexcept {
    void* const frame = std::coroutine_handle<promise_base>::from_promise(*this).address();
    if constexpr (built_by_gcc_12) {
      invariant(reinterpret_cast<std::uintptr_t>(frame) % alignment == 0,
                "g++ 12 miscompiles a coroutine that has co_await in the condition of an if, a "
                "while or a switch and no local variable. Assign the result to a variable first, "
                "or use g++ 13 or later.");
    }
    return frame;
  }
};

template <class T>
class result_promise : public promise_base {
 public:
  std::suspend_never final_suspend() const noexcept {
    // The parent goes on only after the frame, with its parameters, has been destroyed.
    context.next = caller->continuation;
    return {};
  }

  template <class U>
  std::suspend_never yield_value(U&& /*value*/) noexcept {
    static_assert(
        !std::is_same_v<U, U>,
        "A task cannot co_yield, and so neither can a scope's body: its children would "
        "run on with nobody to wait for them. Yield outside the scope, or use a channel.");
    return {};
  }

  void unhandled_exception() noexcept { result().fail(failure::current_exception()); }

 protected:
  outcome<T>& result() noexcept { return static_cast<completion<T>*>(caller)->result; }
};

template <class T>
class value_promise : public result_promise<T> {
 public:
  template <std::convertible_to<T> U = T>
  void return_value(U&& value) {
    this->result().emplace(std::forward<U>(value));
  }
};

template <>
class value_promise<void> : public result_promise<void> {
 public:
  void return_void() noexcept { result().emplace(); }
};

}  // namespace whorl::detail
