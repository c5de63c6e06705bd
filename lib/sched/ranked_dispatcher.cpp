#include "sched/ranked_dispatcher.hpp"

#include "sched/scheduler.hpp"

#include <utility>

namespace whorl::detail {

// What comes from outside is sorted by the worker that collects it.
void ranked_dispatcher::make_ready(fiber& woken) noexcept {
  if (worker* const self = worker::current(*home_)) {
    self->make_ready_ranked(woken);
  } else {
    home_->queue_from_outside(woken, outside_queue::kind::wake_up);
  }
}

void ranked_dispatcher::launch(fiber& spawned) noexcept {
  if (worker* const self = worker::current(*home_); self != nullptr && self->takes_spawns()) {
    self->make_ready_ranked(spawned);
    self->offer_work();
  } else {
    home_->queue_from_outside(spawned, outside_queue::kind::spawn);
  }
}

void ranked_dispatcher::report(failure orphan) noexcept {
  home_->report(std::move(orphan));
}

blocking_pool* ranked_dispatcher::blocking_threads() noexcept {
  return home_->blocking_threads();
}

dispatcher& ranked_dispatcher::at(priority level) noexcept {
  return home_->at(level);
}

}  // namespace whorl::detail
