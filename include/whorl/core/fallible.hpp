#pragma once

// Composite operations, written as coroutines that throw nothing:
//
//   fallible<int> twice(source& from) {
//     auto got = co_await attempt(from.next());
//     if (!got) co_return got.take_error();
//     co_return 2 * *got;
//   }

#include <whorl/base/moved.hpp>
#include <whorl/core/awaitable.hpp>
#include <whorl/core/outcome.hpp>
#include <whorl/core/task.hpp>

#include <concepts>
#include <coroutine>
#include <type_traits>
#include <utility>

namespace whorl {

/// A `task<T>` whose body returns an `outcome<T>`: a value, `{}` for void, or a `failure`. To those
/// who await it, a returned failure is the same as a thrown one.
template <class T = void>
class [[nodiscard("this does nothing until you co_await it"), gnu::warn_unused]] fallible
    : public task<T> {
 public:
  struct promise_type : detail::result_promise<T> {
    fallible get_return_object() noexcept { return fallible{this->own_frame()}; }
    void return_value(outcome<T> ended) { this->result() = std::move(ended); }
  };

 private:
  explicit fallible(void* frame) noexcept : task<T>{frame} {}
};

namespace detail {

/// The result of an awaitable once it has been made a task.
template <awaitable Operand>
using task_result_t =
    std::conditional_t<std::is_rvalue_reference_v<await_result_t<Operand>>,
                       std::remove_cvref_t<await_result_t<Operand>>, await_result_t<Operand>>;

template <class Operand>
concept any_task = std::derived_from<std::remove_cvref_t<Operand>, task<task_result_t<Operand>>>;

/// Awaits `Inner`, and gives what `Convert` makes of its outcome.
template <class Inner, class Convert>
class converting_awaiter : public native_awaiter {
 public:
  explicit converting_awaiter(Inner&& inner) : inner_{std::move(inner)} {}

  bool await_ready() { return inner_.await_ready(); }
  template <class Promise>
  bool await_suspend(std::coroutine_handle<Promise> awaiting) {
    return inner_.await_suspend(awaiting);
  }
  auto await_outcome() { return Convert::to_outcome(inner_.await_outcome()); }
  auto await_resume() { return Convert::to_value(inner_.await_outcome()); }

 private:
  Inner inner_;
};

struct keep_outcome {
  template <class T>
  static outcome<T> to_value(outcome<T>&& ended) {
    return std::move(ended);
  }
  template <class T>
  static outcome<outcome<T>> to_outcome(outcome<T>&& ended) {
    return std::move(ended);
  }
};

/// `Operand` is a reference for an lvalue, which is borrowed, and an object type otherwise.
template <class Operand>
task<task_result_t<Operand>> await_foreign(Operand operand) {
  co_return co_await std::forward<Operand>(operand);
}

/// An awaiter of whorl's own that owns the operand, or borrows an lvalue that it cannot take.
template <class Convert, awaitable Operand>
auto convert(Operand&& operand) {
  if constexpr (native_awaitable<Operand>) {
    auto&& awaiter = get_awaiter(std::forward<Operand>(operand));
    return converting_awaiter<awaiter_t<Operand>, Convert>{std::move(awaiter)};
  } else {
    return convert<Convert>(await_foreign<Operand>(std::forward<Operand>(operand)));
  }
}

template <class T, class Attempt>
fallible<T> await_attempt(Attempt attempt) {
  co_return co_await attempt;
}

}  // namespace detail

/// Awaits `operand` and gives its `outcome`. Nothing is thrown, not even `cancelled`: pass that on.
template <awaitable Operand>
[[nodiscard]] auto attempt(Operand&& operand) {
  detail::refuse_fragile_temporaries<Operand>();
  return detail::convert<detail::keep_outcome>(std::forward<Operand>(operand));
}

/// Any awaitable as a task, so that it can be stored or put in a vector with others.
template <awaitable Operand>
task<detail::task_result_t<Operand>> to_task(Operand&& operand) {
  if constexpr (detail::any_task<Operand>) {
    return std::move(operand);  // NOLINT(bugprone-move-forwarding-reference): as awaiting does.
  } else {
    return detail::await_attempt<detail::task_result_t<Operand>>(
        whorl::attempt(std::forward<Operand>(operand)));
  }
}

}  // namespace whorl
