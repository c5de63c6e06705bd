#pragma once

#include <whorl/core/fallible.hpp>

#include <coroutine>
#include <optional>
#include <utility>

namespace whorl::detail {

/// An operation that usually completes at once, and makes a coroutine only when it cannot.
/// `quick(value)` gives true if it has done the job. `slow()` gives a `fallible<T>` that does it
/// regardless, and must look for cancellation first, since that is one reason to call it.
/// The value is a `Kept`, which converts to `T`.
template <class T, class Quick, class Slow, class Kept = value_t<T>>
class [[nodiscard]] eager_awaiter : public native_awaiter {
 public:
  eager_awaiter(Quick quick, Slow slow) : quick_{std::move(quick)}, slow_{std::move(slow)} {}

  [[gnu::always_inline]] bool await_ready() { return !context.needs_attention() && quick_(value_); }

  template <class Promise>
  bool await_suspend(std::coroutine_handle<Promise> awaiting) {
    return started_.emplace(slow_().operator co_await()).await_suspend(awaiting);
  }

  outcome<T> await_outcome() {
    if (started_) [[unlikely]] {
      return started_->await_outcome();
    }
    if constexpr (std::is_void_v<T>) {
      return {};
    } else {
      return static_cast<T>(value_);
    }
  }

  [[gnu::always_inline]] T await_resume() {
    if (started_) [[unlikely]] {
      return started_->await_resume();
    }
    return static_cast<T>(value_);
  }

 private:
  Quick quick_;
  Slow slow_;
  Kept value_{};
  std::optional<task_awaiter<T>> started_;
};

template <class T, class Kept = value_t<T>, class Quick, class Slow>
eager_awaiter<T, Quick, Slow, Kept> eagerly(Quick quick, Slow slow) {
  return {std::move(quick), std::move(slow)};
}

}  // namespace whorl::detail
