#include "sched/scheduler.hpp"

#include "base/forked_child.hpp"
#include "sched/scheduler_limits.hpp"

#include <algorithm>
#include <utility>

namespace whorl::detail {
namespace {

/// A lone worker has nobody to hand its work to, so watching it closely would only cost time.
clock::duration monitor_period(std::size_t workers) noexcept {
  return std::chrono::milliseconds{workers > 1 ? 1 : 5};
}

}  // namespace

scheduler::scheduler(std::vector<std::unique_ptr<driver>> drivers,
                     std::shared_ptr<const error_handler> on_error,
                     const scheduler_options& options)
    : idle_{drivers.size() + options.max_spares},
      on_error_{std::move(on_error)},
      workers_{*this, std::move(drivers), options.max_spares},
      monitor_{*this, spares_, monitor_period(workers_.regulars().size()), options.stalls},
      blocking_{options.blocking} {
  try {
    workers_.start();
    if (limits_for_new_schedulers.has_monitor) {
      monitor_.start();
    }
  } catch (...) {
    stop();
    throw;
  }
}

void scheduler::stop() noexcept {
  const std::lock_guard lock{stop_mutex_};
  // First, because it reaches into the workers' threads, and starts more.
  monitor_.stop();
  blocking_.stop();
  outside_.await_pushers();
  is_stopping_ = true;
  workers_.join();
}

void scheduler::list_queued(std::vector<job*>& jobs) {
  // In the direction that jobs move, so that one on its way is seen twice rather than never.
  outside_.list(jobs);
  for (const std::unique_ptr<worker>& member : workers_.all()) {
    member->list_queued(jobs);
  }
}

void scheduler::make_ready(fiber& woken) noexcept {
  if (worker* const self = worker::current(*this)) [[likely]] {
    self->make_ready(woken);
  } else {
    queue_from_outside(woken, outside_queue::kind::wake_up);
  }
}

void scheduler::launch(fiber& spawned) noexcept {
  if (worker* const self = worker::current(*this); self != nullptr && self->takes_spawns()) {
    self->launch(spawned);
  } else {
    queue_from_outside(spawned, outside_queue::kind::spawn);
  }
}

void scheduler::report(failure orphan) noexcept {
  (*on_error_)(orphan.exception());
}

dispatcher& scheduler::at(priority level) noexcept {
  if (level == priority::normal) {
    return *this;
  }
  return level == priority::high ? high_ : background_;
}

void scheduler::queue_from_outside(job& ready, outside_queue::kind what) noexcept {
  refuse_forked_child();
  const auto is_for_stand_in = [&] {
    return what == outside_queue::kind::wake_up && spares_.has_stand_in();
  };
  const auto announce = [&] {
    idle_.notify();
    if (is_for_stand_in()) {
      spares_.alert_stand_in();
    }
  };
  outside_.push(
      ready, what, [&] { return idle_.needs_notifying() || is_for_stand_in(); }, announce);
}

bool scheduler::has_offered_work() const noexcept {
  return !outside_.empty() || idle_.any_offer(0, [this](std::size_t number) {
    return workers_.all()[number]->has_offered_work();
  });
}

bool scheduler::has_waiting_work() const noexcept {
  return !outside_.empty() || std::ranges::any_of(workers_.active(), &worker::has_work);
}

}  // namespace whorl::detail
