#pragma once

#include <whorl/runtime/error_sink.hpp>
#include <whorl/runtime/promised.hpp>
#include <whorl/scope/handle.hpp>

#include <memory>
#include <utility>

namespace whorl {
namespace detail {

/// The least that an executor must accept: a `void()` function that can only be moved.
struct least_job {
  std::unique_ptr<int> state;
  void operator()() {}
};

}  // namespace detail

/// Something that takes jobs, and decides when and where they run. `submit(job)` is given a
/// move-only `void()` function. It calls that at most once, on any thread, and then destroys it; or
/// it throws. `runtime`, `blocking_executor` and `serial_executor` are executors.
template <class Executor>
concept executor = requires(Executor& taker) { taker.submit(detail::least_job{}); };

/// Has any executor call the plain function `fn(args...)`, with copies of both, and gives a handle
/// to the result. If the executor drops the job, or the handle is cancelled before the job starts,
/// the handle gives `system_error(operation_canceled)`. A failure that nobody reads is printed to
/// stderr. Throws what the executor's `submit` throws.
template <executor Executor, class Fn, class... Args>
  requires spawnable<Fn, Args...> &&
           (!awaitable<std::invoke_result_t<detail::owned_t<Fn>, detail::owned_t<Args>...>>)
handle<detail::spawn_result_t<Fn, Args...>> submit_to(Executor& taker, Fn&& fn, Args&&... args) {
  using result_type = detail::spawn_result_t<Fn, Args...>;
  handle<result_type> submitted;
  taker.submit([kept = detail::promised<result_type>{submitted, detail::make_error_sink({})},
                fn = detail::pass<Fn>(fn), ... args = detail::pass<Args>(args)]() mutable {
    // Moved out, so that the handle is ready even if the executor holds on to the job.
    detail::promised<result_type> promise = std::move(kept);
    if (!promise.is_cancelled()) {
      detail::call_into(promise.result(), std::move(fn), std::move(args)...);
    }
  });
  return submitted;
}

}  // namespace whorl
