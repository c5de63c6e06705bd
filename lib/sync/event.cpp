#include <whorl/sync/event.hpp>

namespace whorl {

void event::set() noexcept {
  wait_lock::guard held{lock_};
  is_set_ = true;
  waiters_.serve(held);
}

void event::reset() noexcept {
  const wait_lock::guard held{lock_};
  is_set_ = false;
}

bool event::is_set() const noexcept {
  const wait_lock::guard held{lock_};
  return is_set_;
}

}  // namespace whorl
