#pragma once

#include <whorl/core/outcome.hpp>
#include <whorl/core/task.hpp>
#include <whorl/core/yield.hpp>

#include <concepts>
#include <coroutine>
#include <optional>
#include <type_traits>
#include <utility>

namespace whorl {

/// A `T` that is here already, or a task that will give one. A plain function that often knows its
/// answer, such as a cache or the base case of a recursion, returns this to spare those calls a
/// coroutine. It is awaited once, by one task, and then behaves as that task does; a value is given
/// even if the awaiting task is being cancelled.
template <std::move_constructible T>
  requires std::is_object_v<T>
class [[nodiscard]] maybe_ready {
  class awaiter;

 public:
  using value_type = T;

  maybe_ready(T value) : value_{std::move(value)} {}  // NOLINT(*-explicit-*)

  /// Throws `usage_error` if `later` is empty.
  maybe_ready(task<T> later) : frame_{take_frame(later)} {}  // NOLINT(*-explicit-*)

  awaiter operator co_await() { return awaiter{std::move(*this)}; }

 private:
  /// Moves the value into `result`, which is a cancellation so far, or else gives the coroutine.
  friend detail::unstarted_frame unpack(maybe_ready& from, outcome<T>& result) {
    if (from.frame_.get() == nullptr) {
      detail::expects(from.value_.has_value(), "awaited a maybe_ready that was awaited before");
      result.emplace(std::move(*from.value_));
      from.value_.reset();
    }
    return std::move(from.frame_);
  }

  detail::unstarted_frame frame_;
  std::optional<T> value_;
};

template <std::move_constructible T>
  requires std::is_object_v<T>
class maybe_ready<T>::awaiter : public detail::native_awaiter {
 public:
  explicit awaiter(maybe_ready&& from) : callee_{unpack(from, done_.result)} {}

  bool await_ready() noexcept {
    return done_.result.has_value() && detail::checkpoint_awaiter{}.await_ready();
  }

  template <class Promise>
  bool await_suspend(std::coroutine_handle<Promise> awaiting) noexcept {
    if (done_.result.has_value()) {
      return detail::checkpoint_awaiter{}.await_suspend(awaiting);
    }
    return detail::call(callee_.start(done_), detail::frame_of(awaiting), done_);
  }

  outcome<T> await_outcome() { return std::move(done_.result); }
  T await_resume() { return done_.result.take(); }

 private:
  detail::completion<T> done_;
  detail::unstarted_frame callee_;
};

namespace detail {

template <class Operand>
inline constexpr bool is_maybe_ready = false;
template <class T>
inline constexpr bool is_maybe_ready<maybe_ready<T>> = true;

}  // namespace detail
}  // namespace whorl
