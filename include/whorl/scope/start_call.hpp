#pragma once

#include <whorl/core/fallible.hpp>
#include <whorl/core/fiber.hpp>
#include <whorl/sched/call_into.hpp>

#include <concepts>
#include <type_traits>

namespace whorl::detail {

template <class Returned>
struct awaited_or_plain {
  using type = Returned;
};
template <awaitable Returned>
struct awaited_or_plain<Returned> {
  using type = task_result_t<Returned>;
};

/// What comes in the end of calling a function that may or may not give something to await.
template <class Fn, class... Args>
using final_result_t = typename awaited_or_plain<std::invoke_result_t<Fn, Args...>>::type;

/// Calls `fn` as the first step of `self`. True if that made a coroutine for the fiber to resume;
/// false if the fiber has ended. Either way its result goes to `done`.
template <class T, std::invocable Fn>
bool start_call(fiber& self, completion<T>& done, Fn&& fn) noexcept {
  if constexpr (awaitable<std::invoke_result_t<Fn>>) {
    try {
      auto child = whorl::to_task(std::forward<Fn>(fn)());
      self.resume_at(take_frame(child).start(done));
      return true;
    } catch (...) {
      done.result.fail(failure::current_exception());
    }
  } else if (!self.is_cancelled()) {  // A plain function would have no way to find out.
    call_into(done.result, std::forward<Fn>(fn));
  }
  return false;
}

}  // namespace whorl::detail
