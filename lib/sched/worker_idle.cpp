// What a worker does when its queues are empty: poll, steal, and at last sleep in its driver.

#include "sched/scheduler.hpp"
#include "sched/threads.hpp"
#include "sched/worker.hpp"

#include <algorithm>
#include <utility>

namespace whorl::detail {
namespace {

using std::chrono::microseconds;

/// How long to go on looking at the queues of peers that are awake.
constexpr clock::duration longest_search = microseconds{12};

constexpr unsigned worthwhile_batch = 128;

/// After a sleep this long, the load is taken to be light.
constexpr clock::duration long_sleep = std::chrono::milliseconds{2};

}  // namespace

job* worker::find_work() noexcept {
  if (duty_ == duty::wake_ups) {
    return await_wake_up();
  }
  heed_the_submitter();
  const clock::time_point ran_dry = clock::now();
  do_chores(ran_dry);
  if (job* const next = begin_turn()) {
    return next;
  }

  idle_workers& idle = home_->idle();
  idle.withdraw_offer(seat_);
  idle.begin_search();
  job* found = search(ran_dry + polling_.allowance());
  while (found == nullptr && !is_called_away()) {
    found = sleep();
    if (found == nullptr) {
      found = search({});
    }
  }
  if (has_peers_ && has_work()) {
    offer_work();
  }
  // Those who queued work during the search woke nobody, and there may be more than this one job.
  if (idle.end_search() && has_peers_ && home_->has_offered_work()) {
    idle.notify();
  }

  const clock::time_point now = clock::now();
  polling_.note_wait(now - ran_dry);
  load_is_light_ = now - ran_dry > long_sleep;
  beat(now);
  return found;
}

void worker::heed_the_submitter() noexcept {
  const unsigned batch = std::exchange(last_batch_, 0);
  if (batch != 0 && home_->outside().was_fed_from_this_processor()) {
    polling_.give_up();  // Polling would only keep the submitter from running.
  } else if (batch > 1 && batch < worthwhile_batch) {
    // Each look at the outside queue takes its cache line from the submitter, and jobs are coming
    // too few at a time to pay for that.
    spin_for(steal_interval);
  }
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
      if (job* const stolen = home_->idle().may_look() ? steal(sweep::some) : nullptr) {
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
  idle.begin_sleep(seat_);
  job* const stolen = has_peers_ ? steal(sweep::all) : nullptr;
  if (stolen == nullptr && home_->outside().empty()) {
    if (load_is_light_) {
      home_->worker_rests();
    }
    wait_in_driver();
  }
  idle.end_sleep(seat_);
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
