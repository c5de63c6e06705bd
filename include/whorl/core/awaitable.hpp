#pragma once

#include <whorl/core/waiter.hpp>

#include <concepts>
#include <type_traits>
#include <utility>

namespace whorl {
namespace detail {

/// What `co_await` would make of its operand: a new awaiter, or a reference to the operand.
template <class Operand>
decltype(auto) get_awaiter(Operand&& operand) {
  if constexpr (requires { std::declval<Operand>().operator co_await(); }) {
    return std::forward<Operand>(operand).operator co_await();
  } else if constexpr (requires { operator co_await(std::declval<Operand>()); }) {
    return operator co_await(std::forward<Operand>(operand));
  } else {
    return std::forward<Operand>(operand);
  }
}

template <class Operand>
using awaiter_t = std::remove_cvref_t<decltype(get_awaiter(std::declval<Operand>()))>;

template <class Operand>
concept native_awaitable = std::derived_from<awaiter_t<Operand>, native_awaiter>;

}  // namespace detail

/// Anything that a task can `co_await`: whorl's tasks, handles and operations, and any awaitable
/// of another library.
template <class Operand>
concept awaitable = requires(detail::awaiter_t<Operand>& awaiter) {
  { awaiter.await_ready() } -> std::convertible_to<bool>;
  awaiter.await_resume();
};

/// The type of `co_await operand`.
template <awaitable Operand>
using await_result_t = decltype(std::declval<detail::awaiter_t<Operand>&>().await_resume());

/// `fn(args...)` gives something that a task can await.
template <class Fn, class... Args>
concept async_function =
    std::invocable<Fn, Args...> && awaitable<std::invoke_result_t<Fn, Args...>>;

}  // namespace whorl
