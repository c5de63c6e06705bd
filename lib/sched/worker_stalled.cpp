// How the work behind a long task goes on: what the monitor does for a stalled worker, and what
// the workers do.
//
// A job that is moved loses its place. So that none goes from the back of one queue to the back of
// another for ever, whoever takes such jobs runs the oldest first.

#include "sched/scheduler.hpp"
#include "sched/worker.hpp"

#include <array>
#include <utility>

namespace whorl::detail {

void worker::relieve() noexcept {
  io_->relieve();
  forks_.publish_for_owner();
  if (has_work()) {
    offer_work();
  }
}

// A worker that never runs dry never steals, so the monitor names a stalled one for it to help.
// Every other time, its own queues come first.
job* worker::rescue() noexcept {
  const bool turn_goes_on = context.successor != nullptr || !forks_.empty();
  if (std::exchange(has_just_rescued_, false) || turn_goes_on) {
    return nullptr;
  }
  worker* const victim = takes_spawns() ? home_->take_stranded() : nullptr;
  if (victim == nullptr || !victim->vitals_.chores_overdue()) {
    return nullptr;
  }
  has_just_rescued_ = true;
  job* const queued_job = steal_half(*victim, lanes);
  return queued_job != nullptr ? queued_job : steal_fork(*victim);
}

void worker::sift_queues() noexcept {
  std::array<job*, 4096> space;
  for (const lane each : lanes) {
    for (job* const taken : (this->*each).steal(space)) {
      home_->queue_from_outside(*taken, outside_queue::kind_of(*taken));
    }
  }
}

// Called after a stall, during which this worker's queues may have been sifted.
void worker::favour_oldest_spawn() noexcept {
  if (!has_peers_ || !takes_spawns() || queued() == 0) {
    return;
  }
  if (job* const oldest = home_->outside().take(outside_queue::kind::spawn, 1).pop_front()) {
    enqueue(high_, *oldest);
    has_ranked_work_ = true;
  }
}

}  // namespace whorl::detail
