#include <whorl/core/group.hpp>
#include <whorl/core/operation.hpp>

#include "base/thread_signal.hpp"

#include <utility>

namespace whorl::detail {

/// Lets a plain thread use the wait protocol: it poses as a fiber whose home is a signal.
class blocked_thread final : group, dispatcher {
 public:
  blocked_thread() noexcept { open(1, environment_); }

  // Inlined, it has g++ 16 warn that the waiter is left pointing at `self_`. From then on that
  // pointer only tells whether the operation took effect.
  [[gnu::noinline]] void complete(waiter& wait) {
    while (wait.begin_and_park(self_)) {
      ready_.wait();
      if (std::exchange(self_.next_step, job::step::resume) != job::step::begin_wait) {
        return;
      }
    }
  }

 private:
  void make_ready(fiber& /*woken*/) noexcept override { ready_.raise(); }

  // No coroutine runs on this fiber, so these are never called.
  void report(failure /*orphan*/) noexcept override {}
  void member_ended(fiber& /*member*/) noexcept override {}
  bool begin() noexcept override { return true; }
  std::string_view describe() const noexcept override { return "a thread"; }

  environment environment_{.home = this};
  fiber self_{*this, job::step::resume};
  thread_signal ready_;
};

void block_until_complete(waiter& wait) {
  refuse_to_block_a_worker("a blocking wait");
  blocked_thread{}.complete(wait);
}

}  // namespace whorl::detail
