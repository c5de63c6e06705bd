#include <whorl/sync/wait_queue.hpp>

#include <whorl/base/contract.hpp>

#include <fmt/format.h>

namespace whorl {

void wait_lock::guard::wake_in_turn(queue_entry& first) noexcept {
  for (queue_entry* next = &first; next != nullptr;) {
    const queue_entry& served = *next;
    next = served.next_served_;  // Waking may end the entry.
    if (served.tries_ == queue_entry::tries::deferred) {
      served.sleeper_->wake_to_retry();
    } else {
      served.sleeper_->wake();
    }
  }
}

bool queue_entry::try_complete(wait_lock::guard& /*held*/) noexcept {
  if (!queue_->empty() || !is_ready()) {
    return false;
  }
  complete();
  return true;
}

bool queue_entry::defer_to_task() noexcept {
  if (was_deferred() || verdict_ != nullptr) {
    return false;
  }
  tries_ = tries::deferred;
  return true;
}

bool queue_entry::leave() noexcept {
  wait_lock::guard held{queue_->lock()};
  if (!is_queued_) {
    return false;
  }
  queue_->erase(*this);
  queue_->serve(held);
  return true;
}

wait_queue::~wait_queue() {
  if (!empty()) {
    detail::abort_with(fmt::format("destroyed what a task is waiting on: {}", name_));
  }
}

void wait_queue::serve_out_of_turn(wait_lock::guard& held) noexcept {
  for (auto next = entries_.begin(); next != entries_.end();) {
    queue_entry& entry = *next;
    ++next;
    if (entry.is_ready() && take_out(entry, held)) {
      entry.complete();
    }
  }
}

bool wait_queue::serve_ready(wait_lock::guard& held) noexcept {
  const std::size_t before = size_;
  while (!empty() && entries_.front()->is_ready()) {
    if (queue_entry& first = *entries_.front(); take_out(first, held)) {
      first.complete();
    }
  }
  return size_ != before;
}

}  // namespace whorl
