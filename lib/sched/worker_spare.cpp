// A spare's side of the protocol in spares.hpp. A regular passes straight through it, once.

#include "sched/scheduler.hpp"
#include "sched/threads.hpp"
#include "sched/worker.hpp"

#include <array>
#include <utility>

namespace whorl::detail {

void worker::assign(duty next) noexcept {
  vitals_.forget_sleep();
  assigned_duty_.store(next);
  io_->interrupt();
}

bool worker::is_called_away() const noexcept {
  return assigned_duty() != duty_ || home_->is_stopping();
}

// The bench. This thread counts as an outsider here, so whatever its timers and I/O wake goes to
// the others.
bool worker::await_duty() noexcept {
  while (!home_->is_stopping()) {
    switch (duty assigned = assigned_duty()) {
      case duty::everything:
      case duty::wake_ups:
        // The stand-in must win a core from threads that spin.
        if (std::exchange(duty_, assigned) != assigned) {
          prefer_short_slices(assigned == duty::wake_ups);
        }
        return true;
      case duty::dismissed:
        assigned_duty_.compare_exchange_strong(assigned, duty::benched);
        break;
      case duty::benched:
        io_->wait(timers_.next_deadline());
        timers_.expire(clock::now());
        break;
      case duty::retired:
        io_->hand_over(home_->workers().any_regular().io());
        duty_ = duty::retired;
        return false;
    }
  }
  return false;
}

// The stand-in takes no part in the idle protocol: as a searcher, it would keep others asleep.
job* worker::await_wake_up() noexcept {
  static constexpr std::array events_only{&worker::events_};
  while (!is_called_away()) {
    const clock::time_point now = clock::now();
    beat(now);
    collect_events(now);
    if (job* const own = begin_turn()) {
      return own;
    }
    for (const std::unique_ptr<worker>& victim : home_->workers().active()) {
      if (job* const stolen = steal_half(*victim, events_only)) {
        return stolen;
      }
    }
    wait_in_driver();
  }
  return nullptr;
}

void worker::pass_on_work() noexcept {
  using kind = outside_queue::kind;
  if (job* const successor = std::exchange(context.successor, nullptr)) {
    home_->queue_from_outside(*successor, kind::wake_up);
  }
  while (job* const forked = forks_.pop()) {
    home_->queue_from_outside(*forked, kind::spawn);
  }
  for (const lane each : lanes) {
    while (job* const queued_job = (this->*each).pop()) {
      home_->queue_from_outside(*queued_job, outside_queue::kind_of(*queued_job));
    }
  }
  home_->idle().withdraw_offer(seat_);
  vitals_.fall_asleep();
}

}  // namespace whorl::detail
