// Each worker counts for itself, and whoever asks adds it all up.

#include <whorl/sched/stats.hpp>

#include "sched/scheduler.hpp"
#include "sched/worker.hpp"

namespace whorl::detail {
namespace {

void add_to(worker_stats& sum, const worker_stats& part) noexcept {
  sum.tasks_started += part.tasks_started;
  sum.tasks_finished += part.tasks_finished;
  sum.tasks_queued += part.tasks_queued;
  sum.steals += part.steals;
  sum.sleeps += part.sleeps;
  sum.io_in_flight += part.io_in_flight;
}

}  // namespace

worker_stats worker::stats() const noexcept {
  return {.tasks_started = tasks_started.read(),
          .tasks_finished = tasks_finished.read(),
          .tasks_queued = queued(),
          .steals = steals_.read(),
          .sleeps = sleeps_.read(),
          .io_in_flight = io_->in_flight()};
}

runtime_stats scheduler::stats() const {
  // Read first, so that no task is seen to finish without being seen to start.
  std::uint64_t finished = 0;
  for (const std::unique_ptr<worker>& member : workers_.all()) {
    finished += member->tasks_finished.read();
  }
  runtime_stats counted;
  for (const std::unique_ptr<worker>& member : workers_.all()) {
    const worker_stats own = member->stats();
    add_to(counted.total, own);
    if (counted.workers.size() < workers_.regulars().size()) {
      counted.workers.push_back(own);
    }
  }
  counted.total.tasks_queued += outside_.size();
  counted.tasks_live = counted.total.tasks_started - finished;
  counted.spare_threads = workers_.spare_threads();
  const blocking_pool::census pool = blocking_.count();
  counted.blocking_threads = pool.threads;
  counted.blocking_queued = pool.queued;
  return counted;
}

}  // namespace whorl::detail
