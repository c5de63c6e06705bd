#pragma once

#include <whorl/base/moved.hpp>
#include <whorl/core/fallible.hpp>
#include <whorl/sync/mutex.hpp>

#include <concepts>
#include <functional>

namespace whorl {

/// Lets tasks wait for a change to what a `mutex` guards. Any thread may notify. Destroying it
/// while tasks wait aborts with a message.
class condition_variable {
 public:
  /// Unlocks, waits for a notification and locks again; it never wakes without one. However it
  /// ends, `held` holds the mutex by then, even if that delays `cancelled`. A wait that is
  /// cancelled uses up no notification. Throws `usage_error` if `held` holds nothing.
  fallible<> wait(mutex::guard& held);

  /// Waits as above until `is_met()`, which is called with the mutex held.
  template <class Condition>
    requires std::predicate<detail::owned_t<Condition>&>
  fallible<> wait(mutex::guard& held, Condition&& is_met) {
    detail::refuse_fragile_temporaries<Condition>();
    return wait_until<detail::owned_t<Condition>>(held, detail::pass<Condition>(is_met));
  }

  /// Wakes the task that has waited longest, if any waits.
  void notify_one() noexcept;

  /// Wakes all tasks that wait.
  void notify_all() noexcept;

 private:
  class sleep_operation;

  template <class Condition>
  fallible<> wait_until(mutex::guard& held, Condition is_met) {
    while (!std::invoke(is_met)) {
      outcome<> notified = co_await attempt(wait(held));
      if (!notified) {
        co_return notified.take_error();
      }
    }
    co_return {};
  }

  wait_lock lock_;
  wait_queue waiters_{lock_, "a condition_variable"};
};

}  // namespace whorl
