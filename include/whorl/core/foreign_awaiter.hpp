#pragma once

// Another library's awaiter is given a stand-in coroutine to resume. Whichever thread resumes the
// stand-in only wakes the task, which then carries on in its own runtime.

#include <whorl/core/awaitable.hpp>
#include <whorl/core/waiter.hpp>
#include <whorl/core/yield.hpp>

#include <coroutine>
#include <string_view>
#include <type_traits>
#include <utility>

namespace whorl::detail {

/// A suspended coroutine that, when resumed, wakes `wait` and frees itself.
std::coroutine_handle<> make_stand_in(waiter& wait);

template <class Operand>
class foreign_awaiter final : waiter {
 public:
  explicit foreign_awaiter(Operand&& operand)
      : inner_{get_awaiter(std::forward<Operand>(operand))} {}

  bool await_ready() const noexcept { return false; }

  template <class Promise>
  bool await_suspend(std::coroutine_handle<Promise> awaiting) {
    if (!inner_.await_ready() && suspend_on_inner(frame_of(awaiting))) {
      return true;
    }
    // A loop of awaits that are always ready must still let others run.
    const checkpoint_awaiter turn;
    return !turn.await_ready() && turn.await_suspend(awaiting);
  }

  decltype(auto) await_resume() { return inner_.await_resume(); }

 private:
  bool suspend_on_inner(void* frame) {
    const std::coroutine_handle<> stand_in = make_stand_in(*this);
    fiber& running = begin_by_hand();
    running.resume_at(frame);
    bool handed_over = false;
    try {
      handed_over = hand_over(stand_in);
    } catch (...) {
      stand_in.destroy();
      throw;
    }
    if (!handed_over) {
      stand_in.destroy();
      return false;
    }
    return running.park(*this);
  }

  bool hand_over(std::coroutine_handle<> stand_in) {
    using verdict = decltype(inner_.await_suspend(stand_in));
    if constexpr (std::is_same_v<verdict, bool>) {
      return inner_.await_suspend(stand_in);
    } else if constexpr (std::is_void_v<verdict>) {
      inner_.await_suspend(stand_in);
      return true;
    } else {
      inner_.await_suspend(stand_in).resume();
      return true;
    }
  }

  bool begin() noexcept override { return false; }
  // The standard has no way to cancel an awaiter, so the task waits for it.
  bool withdraw() noexcept override { return false; }
  std::string_view describe() const noexcept override { return "another library"; }

  decltype(get_awaiter(std::declval<Operand>())) inner_;
};

}  // namespace whorl::detail
