#include "core/cancellation.hpp"

#include <whorl/core/group.hpp>

#include "core/wait_slot.hpp"
#include "core/worker_registration.hpp"

namespace whorl::detail {
namespace {

constinit thread_local cancellation* sweep_in_progress = nullptr;

}  // namespace

cancellation::cancellation() noexcept
    : outermost_{sweep_in_progress != nullptr ? sweep_in_progress : this} {
  sweep_in_progress = outermost_;
}

cancellation::~cancellation() {
  if (to_alert_) {
    worker_registration::raise_attention_of(*to_alert_);
  }
  if (outermost_ != this) {
    return;
  }
  while (job* const next = claimed_.pop_front()) {
    if (auto& claimed = static_cast<fiber&>(*next); withdraw(claimed)) {
      claimed.parent().inherited().home->make_ready(claimed);
    }
  }
  sweep_in_progress = nullptr;
}

std::uint8_t cancellation::set(fiber& target, std::uint8_t bits) noexcept {
  const fiber::transition change = target.change(bits);
  if (change.took_claim) {
    outermost_->claimed_.push_back(target);  // A claimed fiber is in no queue, so its link is free.
  }
  return change.before;
}

void cancellation::mark(fiber& target) noexcept {
  const std::uint8_t before = set(target, fiber::cancelled);
  if ((before & (fiber::cancelled | fiber::attached)) == 0) {
    alert(target.runner_.load());
  }
}

// A run of fibers with the same runner costs one alert.
void cancellation::alert(worker_number runner) noexcept {
  if (to_alert_ == worker_number::unknown) {
    return;
  }
  if (to_alert_ && to_alert_ != runner) {
    worker_registration::raise_attention_of(*to_alert_);
  }
  to_alert_ = runner;
}

bool cancellation::withdraw(fiber& claimed) noexcept {
  waiter& wait = claimed.get_waiter();
  const bool undone = wait.withdraw();
  if (undone) {
    wait.fiber_ = nullptr;
  }
  return claimed.change(undone ? fiber::woken : 0, fiber::claimed).took_fiber;
}

}  // namespace whorl::detail
