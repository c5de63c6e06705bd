#pragma once

#include <whorl/core/fallible.hpp>

#include <functional>
#include <type_traits>
#include <utility>

namespace whorl::detail {

/// What awaiting `fn(args...)` gives, for an `fn` that the callee owns.
template <class Fn, class... Args>
using call_result_t = task_result_t<std::invoke_result_t<Fn&, Args...>>;

/// Calls `fn` when it is awaited, and awaits what that gives. An exception from either step is the
/// task's failure. It borrows `fn`, and keeps the arguments until the end.
template <class Fn, class... Args>
fallible<call_result_t<Fn, Args...>> await_call(Fn& fn, Args... args) {
  auto child = whorl::to_task(std::invoke(fn, std::move(args)...));
  co_return co_await whorl::attempt(std::move(child));
}

}  // namespace whorl::detail
