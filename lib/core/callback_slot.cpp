#include <whorl/core/callback_slot.hpp>

#include <mutex>
#include <utility>

namespace whorl::detail {

bool callback_slot::wait::begin() noexcept {
  const std::lock_guard lock{slot_->lock_};
  slot_->waiting_ = slot_->is_published_ ? nullptr : this;
  return slot_->is_published_;
}

bool callback_slot::wait::withdraw() noexcept {
  const std::lock_guard lock{slot_->lock_};
  return std::exchange(slot_->waiting_, nullptr) != nullptr;
}

void callback_slot::publish() noexcept {
  std::unique_lock lock{lock_};
  is_published_ = true;
  waiter* const waiting = std::exchange(waiting_, nullptr);
  lock.unlock();
  if (waiting != nullptr) {
    waiting->wake();
  }
}

}  // namespace whorl::detail
