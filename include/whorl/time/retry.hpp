#pragma once

#include <whorl/base/moved.hpp>
#include <whorl/core/await_call.hpp>
#include <whorl/core/yield.hpp>
#include <whorl/scope/when_all.hpp>
#include <whorl/time/backoff.hpp>
#include <whorl/time/sleep.hpp>

#include <concepts>
#include <exception>
#include <functional>
#include <optional>
#include <system_error>
#include <utility>

namespace whorl {

/// Says whether an error is worth another attempt. One that takes a `std::error_code` is asked
/// about `std::system_error` only, and nothing else is retried.
template <class Filter>
concept retry_filter =
    std::predicate<Filter&, std::error_code> || std::predicate<Filter&, std::exception_ptr>;

namespace detail {

/// The default filter.
struct all_but_logic_errors {};

bool is_worth_retrying(all_but_logic_errors filter, failure& why) noexcept;

template <retry_filter Filter>
bool is_worth_retrying(Filter& filter, failure& why) {
  if constexpr (std::predicate<Filter&, std::error_code>) {
    const std::error_code code = why.code();
    return code && std::invoke(filter, code);
  } else {
    return std::invoke(filter, why.exception());
  }
}

template <class Fn, class Filter>
fallible<call_result_t<Fn>> run_retries(backoff delays, Fn fn, Filter filter) {
  for (;;) {
    auto ended = co_await whorl::attempt(await_call(fn));
    if (ended || ended.is_cancellation()) {
      co_return std::move(ended);
    }
    const outcome<> may_go_on = co_await whorl::attempt(whorl::checkpoint());
    const std::optional<clock::duration> delay = delays.next_delay();
    if (!may_go_on || !delay || !detail::is_worth_retrying(filter, ended.error())) {
      co_return std::move(ended);
    }
    outcome<> slept = co_await whorl::attempt(whorl::sleep_for(*delay));
    if (!slept) {
      co_return slept.take_error();
    }
  }
}

}  // namespace detail

/// Awaits `fn()` until it succeeds, waiting in between as `policy` says, and gives its result.
/// Throws the last error if the attempts are used up, if `filter` turns it down, or if the next
/// wait would reach `current_deadline()`; throws `usage_error` for a bad policy. Cancelling it ends
/// the attempt or the wait, and no further attempt is made.
template <class Fn, class Filter>
  requires async_function<detail::owned_t<Fn>&> && retry_filter<detail::owned_t<Filter>>
auto retry(const retry_policy& policy, Fn&& fn, Filter&& filter) {
  detail::refuse_fragile_temporaries<Fn, Filter>();
  return detail::run_retries<detail::owned_t<Fn>, detail::owned_t<Filter>>(
      detail::backoff{policy}, detail::pass<Fn>(fn), detail::pass<Filter>(filter));
}

/// The same, retrying every error but a `std::logic_error`, which is a bug that waiting cannot
/// cure.
template <class Fn>
  requires async_function<detail::owned_t<Fn>&>
auto retry(const retry_policy& policy, Fn&& fn) {
  detail::refuse_fragile_temporaries<Fn>();
  return detail::run_retries<detail::owned_t<Fn>>(detail::backoff{policy}, detail::pass<Fn>(fn),
                                                  detail::all_but_logic_errors{});
}

/// The same, with the default policy.
template <class Fn>
  requires async_function<detail::owned_t<Fn>&>
auto retry(Fn&& fn) {
  return whorl::retry(retry_policy{}, std::forward<Fn>(fn));
}

task<> retry(...) = delete;  // Each attempt needs a new task: pass [&] { return f(x); }

}  // namespace whorl
