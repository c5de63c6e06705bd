#pragma once

#include <whorl/base/moved.hpp>
#include <whorl/core/await_call.hpp>
#include <whorl/scope/shield.hpp>
#include <whorl/scope/when_all.hpp>

#include <utility>

namespace whorl {
namespace detail {

template <class T, class Cleanup>
fallible<T> run_with_cleanup(task<T> body, Cleanup cleanup) {
  // Made first, so that a lack of memory afterwards cannot skip it.
  auto cleaning = whorl::shield(await_call(cleanup));
  outcome<T> ended = failure::cancellation();
  try {
    ended = co_await whorl::attempt(std::move(body));
  } catch (...) {  // The body is empty, or moving its value threw.
    ended.fail(failure::current_exception());
  }
  auto cleaned = co_await whorl::attempt(std::move(cleaning));
  if (!cleaned) {
    if (ended || ended.is_cancellation()) {
      co_return cleaned.take_error();
    }
    report_unclaimed(cleaned.take_error());
  }
  co_return std::move(ended);
}

}  // namespace detail

/// Awaits `body`, and then `cleanup()` under `shield`, whether the body succeeded, failed or was
/// cancelled. Gives what the body gave, unless the clean-up fails, which is then thrown. If both
/// fail, the body's error is thrown and the other goes to the runtime's error handler.
template <awaitable Body, class Cleanup>
  requires async_function<detail::owned_t<Cleanup>&>
auto with_cleanup(Body&& body, Cleanup&& cleanup) {
  detail::refuse_fragile_temporaries<Body, Cleanup>();
  return detail::run_with_cleanup<detail::task_result_t<Body>, detail::owned_t<Cleanup>>(
      whorl::to_task(std::forward<Body>(body)), detail::pass<Cleanup>(cleanup));
}

/// The same for a clean-up that is a task or an operation, which does not start before its time.
template <awaitable Body, awaitable Cleanup>
auto with_cleanup(Body&& body, Cleanup&& cleanup) {
  auto give = [made = whorl::to_task(std::forward<Cleanup>(cleanup))]() mutable {
    return std::move(made);
  };
  return whorl::with_cleanup(std::forward<Body>(body), whorl::moved(give));
}

}  // namespace whorl
