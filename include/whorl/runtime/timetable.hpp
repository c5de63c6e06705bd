#pragma once

// Delayed and periodic submissions are ordinary tasks that sleep.

#include <whorl/base/clock.hpp>
#include <whorl/core/fallible.hpp>
#include <whorl/runtime/promised.hpp>
#include <whorl/sync/event.hpp>
#include <whorl/time/sleep.hpp>

#include <functional>
#include <utility>

namespace whorl::detail {

/// When the runs of a periodic submission are due.
class timetable {
 public:
  /// What the period is counted from: the time that the last run was due, or its end.
  enum class spacing : bool { fixed_rate, fixed_delay };

  /// The first run is due one period from now. Throws `usage_error` if that is zero.
  timetable(clock::duration period, spacing rule, event& shut_down);

  /// Waits until the next run is due. False if the runtime was shut down instead.
  fallible<bool> next();

 private:
  clock::duration period_;
  spacing rule_;
  event* shut_down_;
  clock::time_point due_;
  bool has_run_ = false;
};

template <class T>
fallible<T> run_at(clock::time_point start, task<T> work) {
  outcome<> slept = co_await whorl::attempt(sleep_until(start));
  if (!slept) {
    co_return slept.take_error();
  }
  co_return co_await whorl::attempt(std::move(work));
}

template <class Fn, class... Args>
fallible<> repeat(timetable times, Fn fn, Args... args) {
  const auto once = [&]() -> decltype(auto) { return std::invoke(fn, args...); };
  for (;;) {
    outcome<bool> is_due = co_await whorl::attempt(times.next());
    if (!is_due) {
      co_return is_due.take_error();
    }
    if (!*is_due) {
      co_return {};
    }
    auto ran = co_await whorl::attempt(package(once));
    if (!ran) {
      co_return ran.take_error();
    }
  }
}

}  // namespace whorl::detail
