// What a worker does when its queues are empty: poll, steal, and at last sleep in its driver.

#include "sched/scheduler.hpp"
#include "sched/worker.hpp"

#include <algorithm>

namespace whorl::detail {
namespace {

using std::chrono::microseconds;

/// How long to poll before sleeping, while work has lately come within that time.
constexpr clock::duration longest_poll = microseconds{50};
constexpr clock::duration waking_cost = microseconds{25};

/// How long to go on looking at the queues of peers that are awake.
constexpr clock::duration longest_search = microseconds{12};

/// After a sleep this long, the load is taken to be light.
constexpr clock::duration long_sleep = std::chrono::milliseconds{2};

}  // namespace

job* worker::find_work() noexcept {
  if (duty_ == duty::wake_ups) {
    return await_wake_up();
  }
  const clock::time_point ran_dry = clock::now();
  do_chores(ran_dry);
  if (job* const next = begin_turn()) {
    return next;
  }

  idle_workers& idle = home_->idle();
  idle.begin_search();
  job* found = search(ran_dry + (polling_pays_ ? longest_poll : clock::duration::zero()));
  while (found == nullptr && !is_called_away()) {
    found = sleep();
    if (found == nullptr) {
      found = search({});
    }
  }
  // Those who queued work during the search woke nobody, and there may be more than this one job.
  if (idle.end_search() && has_peers_ && home_->has_waiting_work()) {
    idle.notify();
  }

  const clock::time_point now = clock::now();
  // A wait that was slept through includes the waking, which polling would have saved.
  polling_pays_ = now - ran_dry < (polling_pays_ ? longest_poll : longest_poll + waking_cost);
  load_is_light_ = now - ran_dry > long_sleep;
  beat(now);
  return found;
}

job* worker::search(clock::time_point until) noexcept {
  clock::time_point now = clock::now();
  if (home_->idle().sleeping() + 1 < home_->workers().active().size()) {
    until = std::max(until, now + longest_search);
  }
  for (clock::time_point next_steal = now;; now = clock::now()) {
    collect_events(now);
    if (job* const own = begin_turn()) {
      return own;
    }
    if (has_peers_ && now >= next_steal) {
      if (job* const stolen = steal()) {
        return stolen;
      }
      next_steal = now + steal_interval;
    }
    if (now >= until) {
      return nullptr;
    }
    cpu_relax();
  }
}

job* worker::sleep() noexcept {
  idle_workers& idle = home_->idle();
  idle.begin_sleep(*io_);
  job* const stolen = has_peers_ ? steal() : nullptr;
  if (stolen == nullptr && home_->outside().empty()) {
    if (load_is_light_) {
      home_->worker_rests();
    }
    wait_in_driver();
  }
  idle.end_sleep(*io_);
  home_->worker_woke();
  return stolen;
}

void worker::wait_in_driver() noexcept {
  for (const lane each : lanes) {
    (this->*each).shrink();
  }
  sleeps_.increment();
  vitals_.fall_asleep();
  wake_into_ = &events_;
  io_->wait(timers_.next_deadline());
  wake_into_ = &ready_;
  beat(clock::now());
  vitals_.wake_up();
}

}  // namespace whorl::detail
