#include <whorl/core/foreign_awaiter.hpp>

#include <whorl/core/frame_pool.hpp>

#include <exception>

namespace whorl::detail {
namespace {

struct stand_in {
  struct promise_type : pooled_frame {
    stand_in get_return_object() noexcept {
      return {std::coroutine_handle<promise_type>::from_promise(*this)};
    }
    std::suspend_always initial_suspend() noexcept { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() noexcept {}
    void unhandled_exception() noexcept { std::terminate(); }
  };

  std::coroutine_handle<> handle;
};

stand_in wake_when_resumed(waiter& wait) {
  wait.wake();
  co_return;
}

}  // namespace

std::coroutine_handle<> make_stand_in(waiter& wait) {
  return wake_when_resumed(wait).handle;
}

}  // namespace whorl::detail
