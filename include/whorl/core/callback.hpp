#pragma once

#include <whorl/base/contract.hpp>
#include <whorl/core/callback_slot.hpp>
#include <whorl/core/outcome.hpp>

#include <concepts>
#include <exception>
#include <memory>
#include <string>
#include <system_error>
#include <utility>

namespace whorl {
namespace detail {

template <class T>
struct callback_state : callback_slot {
  /// Cancellation stands for a callback that was dropped.
  outcome<T> result = failure::cancellation();
};

}  // namespace detail

/// Completes a `from_callback`. It may be copied, and any thread may use it, even before `start`
/// has returned. All copies together may be called once: a second call throws `usage_error`.
template <class T = void>
class callback {
  using state = detail::callback_state<T>;

 public:
  /// The copies share a count of their own, so that the task hears when the last one goes.
  explicit callback(const std::shared_ptr<state>& shared)
      : state_{shared.get(), [shared](state* dropped) {
                 if (dropped->claim()) {
                   dropped->publish();
                 }
               }} {}

  /// Gives the task a `T` made from `args`. If making it throws, the task gets that exception.
  template <class... Args>
    requires std::constructible_from<detail::stored_t<T>, Args...>
  void operator()(Args&&... args) const {
    complete([&](outcome<T>& result) { result.emplace(std::forward<Args>(args)...); });
  }

  /// Has the task throw `std::system_error(code, context)`.
  void fail(std::error_code code, std::string context = "from_callback") const {
    detail::expects(static_cast<bool>(code), "callback::fail was given a code that means success");
    complete([&](outcome<T>& result) { result.fail({code, std::move(context)}); });
  }

  /// Has the task throw `error`.
  void fail(const std::exception_ptr& error) const {
    detail::expects(error != nullptr, "callback::fail was given a null exception_ptr");
    complete([&](outcome<T>& /*result*/) { std::rethrow_exception(error); });
  }

 private:
  void complete(std::invocable<outcome<T>&> auto write) const {
    detail::expects(state_ != nullptr, "called a callback that has been moved from");
    detail::expects(state_->claim(),
                    "a callback was called twice, or after its cancel hook had given true");
    try {
      write(state_->result);
    } catch (...) {
      state_->result.fail(failure::current_exception());
    }
    state_->publish();
  }

  std::shared_ptr<state> state_;
};

}  // namespace whorl
