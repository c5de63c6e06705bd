#pragma once

#include <whorl/base/moved.hpp>
#include <whorl/core/callback.hpp>
#include <whorl/core/fallible.hpp>
#include <whorl/core/yield.hpp>
#include <whorl/scope/shield.hpp>

#include <concepts>
#include <functional>
#include <future>
#include <memory>
#include <type_traits>
#include <utility>

namespace whorl {
namespace detail {

template <class Hook>
concept cancel_hook = std::invocable<Hook&> && (std::is_void_v<std::invoke_result_t<Hook&>> ||
                                                std::same_as<std::invoke_result_t<Hook&>, bool>);

/// Starts the operation, and gives its cancel hook, or one that does nothing.
template <class Start, class T>
auto start_with_hook(Start& start, callback<T> done) {
  if constexpr (std::is_void_v<std::invoke_result_t<Start&, callback<T>>>) {
    std::invoke(start, std::move(done));
    return [] {};
  } else {
    return std::invoke(start, std::move(done));
  }
}

/// True if the hook promises that no call will come. One that throws has promised nothing.
template <cancel_hook Hook>
bool calls_off(Hook& hook) noexcept {
  try {
    if constexpr (std::is_void_v<std::invoke_result_t<Hook&>>) {
      std::invoke(hook);
    } else {
      return std::invoke(hook);
    }
  } catch (...) {
    report_unclaimed(failure::current_exception());
  }
  return false;
}

template <class T, class Start>
fallible<T> run_callback(Start start) {
  outcome<> waited = co_await whorl::attempt(whorl::checkpoint());
  if (!waited) {
    co_return waited.take_error();
  }
  const auto state = std::make_shared<callback_state<T>>();
  // Made first, so that a lack of memory cannot leave the operation running without this task.
  fallible<> waiting_on = whorl::shield(callback_slot::wait{*state});
  auto hook = detail::start_with_hook(start, callback<T>{state});
  waited = co_await whorl::attempt(callback_slot::wait{*state});
  if (!waited) {
    if (!state->is_claimed() && detail::calls_off(hook) && state->claim()) {
      co_return failure::cancellation();
    }
    co_await std::move(waiting_on);
    // An error that only echoes the hook is the task's own cancellation.
    if (!state->result && state->result.error().code() == std::errc::operation_canceled) {
      co_return failure::cancellation();
    }
  } else if (state->result.is_cancellation()) {
    co_return failure{std::future_errc::broken_promise, "a callback was dropped without a call"};
  }
  co_return std::move(state->result);
}

}  // namespace detail

/// `start(callback<T>)` gives nothing, or a cancel hook: a function that gives nothing or a `bool`.
template <class Start, class T>
concept callback_starter = std::invocable<Start&, callback<T>> &&
                           (std::is_void_v<std::invoke_result_t<Start&, callback<T>>> ||
                            detail::cancel_hook<std::invoke_result_t<Start&, callback<T>>>);

/// Calls `start(callback)`, waits until the callback is called, and gives or throws what it was
/// given. Throws what `start` throws, and `system_error(future_errc::broken_promise)` if every copy
/// of the callback is destroyed without a call.
///
/// When the task is cancelled, it calls the hook that `start` gave, at most once. If that gives
/// true, no call may follow and `cancelled` is thrown. Otherwise the task waits on: a result is
/// returned, while a dropped callback or the error `operation_canceled` gives `cancelled`.
template <class T = void, class Start>
  requires callback_starter<detail::owned_t<Start>, T>
auto from_callback(Start&& start) {
  detail::refuse_fragile_temporaries<Start>();
  return detail::run_callback<T, detail::owned_t<Start>>(detail::pass<Start>(start));
}

}  // namespace whorl
