// Refused: Only a whorl::task can await this

#include <whorl/core/task.hpp>
#include <whorl/time/sleep.hpp>

struct eager {
  struct promise_type {
    eager get_return_object();
    std::suspend_never initial_suspend();
    std::suspend_never final_suspend() noexcept;
    void return_void();
    void unhandled_exception();
  };
};

#ifdef MISTAKE
using coroutine = eager;
#else
using coroutine = whorl::task<>;
#endif

coroutine sleep_outside_a_runtime() {
  co_await whorl::sleep_for(std::chrono::seconds{1});
}
