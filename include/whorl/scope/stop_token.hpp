#pragma once

#include <whorl/base/moved.hpp>
#include <whorl/core/await_call.hpp>
#include <whorl/scope/enclosure.hpp>
#include <whorl/scope/when_all.hpp>

#include <stop_token>
#include <system_error>
#include <utility>

namespace whorl {
namespace detail {

template <class T>
fallible<T> run_until_stopped(std::stop_token token, task<T> child) {
  enclosure region{"a stop token"};
  // Its destructor waits for a call that is under way, so the region outlives that.
  const std::stop_callback on_stop{std::move(token), [&region] { region.cancel(); }};
  outcome<T> ended = co_await region.run(std::move(child));
  if (ended.is_cancellation() && region.is_cancelled_from_within()) {
    co_return failure{std::errc::operation_canceled, "a stop was requested"};
  }
  co_return std::move(ended);
}

/// An enclosure that passes its cancellation on to a stop token.
class stopping_enclosure final : public enclosure {
 public:
  stopping_enclosure() : enclosure{"with_stop_token"} {}

  /// Called by the child. One that only polls its token never waits, and so would never be linked
  /// to where cancellation can find it.
  std::stop_token connect() noexcept;

 private:
  bool withdraw() noexcept override;

  std::stop_source source_;
};

template <class Fn>
fallible<call_result_t<Fn, std::stop_token>> run_with_token(Fn fn) {
  stopping_enclosure region;
  auto start = [&] { return await_call(fn, region.connect()); };
  co_return co_await region.run(await_call(start));
}

}  // namespace detail

/// Awaits `operand`, and cancels it when any thread requests a stop on `token`. If that cuts it
/// short, throws `system_error(operation_canceled)` once it has unwound. A result that it completes
/// is returned. Cancellation from outside stays `cancelled`.
template <awaitable Operand>
auto cancel_on(std::stop_token token, Operand&& operand) {
  detail::refuse_fragile_temporaries<Operand>();
  return detail::run_until_stopped(std::move(token),
                                   whorl::to_task(std::forward<Operand>(operand)));
}

/// Awaits `fn(token)`, and gives or throws what it does. Cancelling the awaiting task requests a
/// stop on the token, so its callbacks run on the canceller's thread and must not block.
template <class Fn>
  requires async_function<detail::owned_t<Fn>&, std::stop_token>
auto with_stop_token(Fn&& fn) {
  detail::refuse_fragile_temporaries<Fn>();
  return detail::run_with_token<detail::owned_t<Fn>>(detail::pass<Fn>(fn));
}

}  // namespace whorl
