#pragma once

#include <whorl/base/moved.hpp>
#include <whorl/core/fallible.hpp>
#include <whorl/core/operation.hpp>
#include <whorl/sched/blocking_job.hpp>
#include <whorl/sched/call_into.hpp>

#include <concepts>
#include <stop_token>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

namespace whorl {
namespace detail {

template <class Fn, class... Args>
concept takes_stop_token =
    !std::invocable<Fn, Args...> && std::invocable<Fn, std::stop_token, Args...>;

template <class Fn, class... Args>
using blocking_result_t =
    typename std::conditional_t<takes_stop_token<Fn, Args...>,
                                std::invoke_result<Fn, std::stop_token, Args...>,
                                std::invoke_result<Fn, Args...>>::type;

template <class Fn, class... Args>
class blocking_operation final : public operation<blocking_result_t<Fn, Args...>>, blocking_job {
  using returned = blocking_result_t<Fn, Args...>;
  static_assert(!any_task<returned>, "blocking takes a plain function; await a coroutine instead.");

 public:
  template <class... Given>
  explicit blocking_operation(std::in_place_t /*tag*/, Given&&... given)
      : call_{std::forward<Given>(given)...} {}

  [[nodiscard]] std::string_view describe() const noexcept override { return "a blocking call"; }

 private:
  bool begin() noexcept override {
    blocking_pool* const pool = current_pool();
    if (pool == nullptr) {
      execute();
      return true;
    }
    const std::error_code refusal = enqueue(*pool);
    if (refusal) {
      result_.fail(failure{refusal, "start a thread for a blocking call"});
    }
    return static_cast<bool>(refusal);
  }

  bool withdraw() noexcept override {
    if (try_dequeue()) {
      return true;
    }
    stop_.request_stop();
    return false;
  }

  void execute() noexcept override {
    const auto call = [&](Fn& fn, Args&... args) {
      if constexpr (takes_stop_token<Fn, Args...>) {
        call_into(result_, std::move(fn), stop_.get_token(), std::move(args)...);
      } else {
        call_into(result_, std::move(fn), std::move(args)...);
      }
    };
    std::apply(call, call_);
  }

  void executed() noexcept override { this->wake(); }
  outcome<returned> finish() override { return std::move(result_); }

  std::tuple<Fn, Args...> call_;
  /// A source with a state allocates, so there is one only for a function that can see it.
  std::stop_source stop_ =
      takes_stop_token<Fn, Args...> ? std::stop_source{} : std::stop_source{std::nostopstate};
  outcome<returned> result_ = failure::cancellation();
};

template <class Fn, class... Args>
auto make_blocking_operation(Fn&& fn, Args&&... args) {
  return blocking_operation<owned_t<Fn>, owned_t<Args>...>{std::in_place, pass<Fn>(fn),
                                                           pass<Args>(args)...};
}

}  // namespace detail

/// `fn(args...)` or `fn(std::stop_token, args...)` can be called with copies of both.
template <class Fn, class... Args>
concept blocking_call =
    detail::ownable<Fn> && (detail::ownable<Args> && ...) &&
    (std::invocable<detail::owned_t<Fn>, detail::owned_t<Args>...> ||
     std::invocable<detail::owned_t<Fn>, std::stop_token, detail::owned_t<Args>...>);

/// Calls `fn(args...)`, with copies of both, on a thread that is allowed to block, and gives its
/// result or throws its exception. Throws `std::system_error` if the pool has no thread and cannot
/// start one.
///
/// Cancelling drops a call that has not started. One that has is waited for, and its result is
/// returned; if `fn` takes a `std::stop_token` first, that tells it of the cancellation.
template <class Fn, class... Args>
  requires blocking_call<Fn, Args...>
[[nodiscard]] auto blocking(Fn&& fn, Args&&... args) {
  detail::refuse_fragile_temporaries<Fn, Args...>();
  return detail::make_blocking_operation(std::forward<Fn>(fn), std::forward<Args>(args)...);
}

task<> blocking(...) = delete;  // Write (f, x), not (f(x)); x may need std::ref or std::move.

}  // namespace whorl
