#pragma once

#include <whorl/base/contract.hpp>
#include <whorl/base/moved.hpp>
#include <whorl/core/await_call.hpp>
#include <whorl/core/fallible.hpp>
#include <whorl/scope/handle.hpp>
#include <whorl/scope/scope_state.hpp>

#include <concepts>
#include <exception>
#include <functional>
#include <memory>
#include <ranges>
#include <type_traits>
#include <utility>

namespace whorl {
namespace detail {

/// What an argument borrows, if it is of a kind that is known to borrow.
template <class Arg>
const volatile void* borrowed_by(const Arg& argument) noexcept {
  if constexpr (std::is_convertible_v<const Arg&, const volatile void*> && !std::is_class_v<Arg>) {
    return argument;
  } else if constexpr (!std::is_same_v<std::unwrap_reference_t<Arg>, Arg>) {
    return borrowed_by(std::addressof(argument.get()));
  } else if constexpr (std::ranges::contiguous_range<const Arg> &&
                       std::ranges::enable_borrowed_range<Arg>) {
    return std::ranges::empty(argument) ? nullptr : std::ranges::data(argument);
  } else {
    return nullptr;
  }
}

}  // namespace detail

/// Starts tasks that `with_scope` waits for. Any thread may use a scope until that call ends.
class scope {
 public:
  explicit scope(detail::scope_state& state) noexcept : state_{&state} {}
  scope(const scope&) = delete;
  scope& operator=(const scope&) = delete;

  /// Runs `fn(args...)` as a child, with copies of both that last until it ends. In a cancelled
  /// scope a coroutine still starts, and finds out at its first wait; a plain function is dropped.
  ///
  /// The body's locals end before the scope waits, so a child may borrow only what outlives the
  /// `with_scope` call or what `make` holds. Throws `usage_error` for a pointer, `std::ref`, span
  /// or string view into the body's frame, and if the scope has finished.
  template <class Fn, class... Args>
    requires spawnable<Fn, Args...>
  handle<detail::spawn_result_t<Fn, Args...>> spawn(Fn&& fn, Args&&... args) {
    check_borrow<Fn>(fn);
    (check_borrow<Args>(args), ...);
    auto child = state_->try_spawn(std::forward<Fn>(fn), std::forward<Args>(args)...);
    detail::expects(static_cast<bool>(child), "spawned into a scope that has finished");
    return child;
  }

  void spawn(...) = delete;  // Write (f, x), not (f(x)); x may need std::ref or std::move.

  /// Makes an object that lasts until all children have ended. The newest is destroyed first.
  template <class T, class... Args>
    requires std::constructible_from<T, Args...>
  T& make(Args&&... args) {
    struct holder final : detail::scope_state::possession {
      explicit holder(Args&&... given) : value(std::forward<Args>(given)...) {}
      T value;
    };
    auto* const made = new holder{std::forward<Args>(args)...};
    state_->adopt(*made);
    return made->value;
  }

  /// Cancels the body and all children, present and future. That is no failure of the scope.
  void cancel() noexcept { state_->cancel(); }

 private:
  template <class Arg>
  void check_borrow(const std::remove_reference_t<Arg>& argument) const {
    if (const volatile void* const borrowed = detail::borrowed_by(argument)) {
      state_->refuse_short_lived(borrowed);
    }
  }

  detail::scope_state* state_;
};

/// A coroutine that takes a `scope&`.
template <class Body>
concept scope_body = async_function<detail::owned_t<Body>&, scope&>;

namespace detail {

/// Gives the body's value; its failure goes to the scope, and leaves a cancellation here.
template <class Body, class T = call_result_t<Body, scope&>>
fallible<T> run_body(scope_state& state, scope& children, Body& body) {
  state.note_body_fiber();
  try {
    task<T> started = whorl::to_task(std::invoke(body, children));
    state.note_body_frame(peek_frame(started));
    outcome<T> ended = co_await whorl::attempt(std::move(started));
    if (ended) {
      co_return std::move(ended);
    }
    state.body_failed(ended.take_error());
  } catch (...) {
    state.body_failed(failure::current_exception());
  }
  co_return failure::cancellation();
}

template <class Body, class T = call_result_t<Body, scope&>>
fallible<T> run_scope(Body body, error_handler on_child_error) {
  scope_state state{std::move(on_child_error)};
  scope children{state};
  outcome<T> ended = co_await state.run(run_body(state, children, body));
  if (failure* const why = state.verdict()) {
    co_return std::move(*why);
  }
  if constexpr (std::is_void_v<T>) {
    co_return {};
  } else if (ended) {
    co_return std::move(ended);
  } else {
    co_return failure{std::errc::operation_canceled,
                      "the scope was cancelled before its body gave a value"};
  }
}

}  // namespace detail

/// Awaits `body(scope)` and all that is spawned in the scope, and gives the body's result.
///
/// The first failure, of the body or of a child, cancels the rest and is thrown once they have
/// ended; further ones go to the runtime's error handler. Cancelling the awaiting task cancels them
/// all. After `scope.cancel()` the call returns normally, unless the body owes a value and was cut
/// short: that is `system_error(operation_canceled)`.
template <scope_body Body>
auto with_scope(Body&& body) {
  detail::refuse_fragile_temporaries<Body>();
  return detail::run_scope<detail::owned_t<Body>>(detail::pass<Body>(body), nullptr);
}

/// As `with_scope`, but a child's failure goes to `on_error` and the others go on. `on_error` may
/// be called from several threads at once; if it throws, the scope fails with that exception.
template <class Handler, scope_body Body>
  requires std::invocable<detail::owned_t<Handler>&, std::exception_ptr>
auto with_supervisor(Handler&& on_error, Body&& body) {
  detail::refuse_fragile_temporaries<Handler, Body>();
  error_handler handler{detail::pass<Handler>(on_error)};
  detail::expects(static_cast<bool>(handler), "with_supervisor needs an error handler");
  return detail::run_scope<detail::owned_t<Body>>(detail::pass<Body>(body), std::move(handler));
}

task<> with_scope(...) = delete;  // Pass a coroutine: [&](scope& s) -> task<> { co_return; }

}  // namespace whorl
