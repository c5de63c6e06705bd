#include "sched/scheduler.hpp"

#include <pthread.h>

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
                     const blocking_options& blocking, monitoring watch)
    : idle_{drivers.size()},
      on_error_{std::move(on_error)},
      blocking_{blocking},
      monitor_{*this, monitor_period(drivers.size())} {
  for (std::unique_ptr<driver>& io : drivers) {
    workers_.push_back(
        std::make_unique<worker>(*this, workers_.size(), drivers.size() > 1, std::move(io)));
  }
  try {
    for (const std::unique_ptr<worker>& started : workers_) {
      threads_.emplace_back([&self = *started] {
        ::pthread_setname_np(::pthread_self(), "whorl-worker");
        self.run();
      });
    }
    if (watch == monitoring::on) {
      monitor_.start();
    }
  } catch (...) {
    stop();
    throw;
  }
}

void scheduler::stop() noexcept {
  // First, because it reaches into the workers' threads.
  monitor_.stop();
  blocking_.stop();
  {
    // The last thread to queue work from outside may not have left yet.
    const std::lock_guard lock{outside_mutex_};
    is_stopping_ = true;
  }
  for (const std::unique_ptr<worker>& stopped : workers_) {
    stopped->interrupt();
  }
  for (std::thread& thread : threads_) {
    thread.join();
  }
}

void scheduler::make_ready(fiber& woken) noexcept {
  if (worker* const self = worker::current(*this)) [[likely]] {
    self->make_ready(woken);
  } else {
    queue_from_outside(woken, kind::wake_up);
  }
}

void scheduler::launch(fiber& spawned) noexcept {
  if (worker* const self = worker::current(*this)) {
    self->launch(spawned);
  } else {
    queue_from_outside(spawned, kind::spawn);
  }
}

void scheduler::report(failure orphan) noexcept {
  (*on_error_)(orphan.exception());
}

void scheduler::queue_from_outside(job& ready, kind what) noexcept {
  // The job may be the runtime's last. Holding the lock to the end keeps the runtime alive.
  const std::lock_guard lock{outside_mutex_};
  (what == kind::wake_up ? outside_wake_ups_ : outside_spawns_).push_back(ready);
  has_outside_work_.store(true, std::memory_order_relaxed);  // Ordered by `notify`.
  idle_.notify();
}

job_list scheduler::take_batch(job_list& from) noexcept {
  constexpr int largest_batch = 256;
  job_list batch;
  const std::lock_guard lock{outside_mutex_};
  for (int i = 0; i < largest_batch && !from.empty(); ++i) {
    batch.push_back(*from.pop_front());
  }
  has_outside_work_.store(!outside_wake_ups_.empty() || !outside_spawns_.empty(),
                          std::memory_order_relaxed);
  return batch;
}

}  // namespace whorl::detail
