#include <whorl/core/group.hpp>
#include <whorl/core/operation.hpp>

#include <condition_variable>
#include <mutex>
#include <utility>

namespace whorl::detail {

/// Lets a plain thread use the wait protocol: it poses as a fiber whose home is a condition
/// variable.
class blocked_thread final : group, dispatcher {
 public:
  blocked_thread() noexcept { open(1, environment_); }

  void complete(waiter& wait) {
    while (wait.begin_and_park(self_)) {
      std::unique_lock lock{mutex_};
      changed_.wait(lock, [this] { return std::exchange(ready_, false); });
      if (std::exchange(self_.next_step, job::step::resume) != job::step::begin_wait) {
        return;
      }
    }
  }

 private:
  void make_ready(fiber& /*woken*/) noexcept override {
    // Notifying under the lock keeps this object alive until the waker has done with it.
    const std::lock_guard lock{mutex_};
    ready_ = true;
    changed_.notify_one();
  }

  // No coroutine runs on this fiber, so these are never called.
  void report(failure /*orphan*/) noexcept override {}
  void member_ended(fiber& /*member*/) noexcept override {}
  bool begin() noexcept override { return true; }
  std::string_view describe() const noexcept override { return "a thread"; }

  environment environment_{.home = this};
  fiber self_{*this, job::step::resume};
  std::mutex mutex_;
  std::condition_variable changed_;
  bool ready_ = false;
};

void block_until_complete(waiter& wait) {
  refuse_to_block_a_worker("a blocking wait");
  blocked_thread{}.complete(wait);
}

}  // namespace whorl::detail
