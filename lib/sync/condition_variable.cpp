#include <whorl/sync/condition_variable.hpp>

#include <whorl/base/contract.hpp>
#include <whorl/scope/shield.hpp>

#include <optional>
#include <utility>

namespace whorl {

class condition_variable::sleep_operation final : public queued_operation<> {
 public:
  sleep_operation(wait_queue& waiters, mutex::guard& held) noexcept
      : queued_operation{waiters}, held_{&held} {}

 private:
  /// Joining the queue before unlocking is what keeps a notification from being missed.
  bool begin() noexcept override {
    queued_operation::begin();
    held_->release();
    return false;
  }
  [[nodiscard]] bool is_ready() const noexcept override { return false; }
  outcome<> finish() override { return {}; }

  mutex::guard* held_;
};

fallible<> condition_variable::wait(mutex::guard& held) {
  detail::expects(held.owns_lock(), "condition_variable::wait needs a guard that holds its mutex");
  mutex& lock = *held.owner_;
  // Made first, so that a lack of memory cannot keep the caller from getting the mutex back.
  fallible<mutex::guard> relocking = shield(lock.lock());
  outcome<> notified = co_await attempt(sleep_operation{waiters_, held});
  if (!held.owns_lock()) {
    if (std::optional<mutex::guard> again = lock.try_lock()) {
      held = std::move(*again);
    } else {
      held = co_await std::move(relocking);
    }
  }
  co_return std::move(notified);
}

void condition_variable::notify_one() noexcept {
  wait_lock::guard held{lock_};
  waiters_.serve_first(held);
}

void condition_variable::notify_all() noexcept {
  wait_lock::guard held{lock_};
  waiters_.serve_all(held);
}

}  // namespace whorl
