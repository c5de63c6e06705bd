#include "sched/worker.hpp"

#include <whorl/base/solitude.hpp>
#include <whorl/core/group.hpp>

#include "base/forked_child.hpp"
#include "core/worker_registration.hpp"
#include "sched/fork_bundle.hpp"
#include "sched/scheduler.hpp"
#include "sched/scheduler_limits.hpp"

#include <algorithm>
#include <new>
#include <utility>

namespace whorl::detail {
namespace {

/// Of a backlog, only so many expire at once, so that their tasks are still in cache when they run.
constexpr std::size_t timers_per_round = 256;

bool is_in_fresh_task() noexcept {
  const fiber* const entered = context.entered.load(std::memory_order_relaxed);
  return entered != nullptr && entered == context.current && !context.current->is_linked();
}

}  // namespace

worker::worker(scheduler& home, std::size_t number, bool has_peers, std::unique_ptr<driver> io)
    : forks_{*this, has_peers ? fork_deque::thieves::some : fork_deque::thieves::none,
             limits_for_new_schedulers.queue_capacity},
      ready_{has_peers, limits_for_new_schedulers.queue_capacity},
      events_{has_peers, limits_for_new_schedulers.queue_capacity},
      high_{has_peers, limits_for_new_schedulers.queue_capacity},
      background_{has_peers, limits_for_new_schedulers.queue_capacity},
      home_{&home},
      io_{std::move(io)},
      has_peers_{has_peers},
      seat_{number, *io_} {}

void worker::run() noexcept {
  const worker_registration registration{*this, forks_, timers_, *io_};
  vitals_.attach_this_thread();
  if (!has_peers_) {
    solitude::seek();
  }
  while (await_duty()) {
    on_this_thread_ = this;
    beat(clock::now());
    vitals_.wake_up();
    home_->worker_woke();
    while (job* next = next_job()) {
      if (next->next_step == job::step::unbundle) [[unlikely]] {
        next = &fork_bundle::unpack(*next, forks_);
      }
      static_cast<fiber*>(next)->run();
    }
    on_this_thread_ = nullptr;
    pass_on_work();
  }
}

inline job* worker::next_job() noexcept {
  if (--context.budget < 0 || turn_has_ended_ || vitals_.chores_overdue()) [[unlikely]] {
    if (turn_is_over()) {
      end_turn();
      if (is_called_away()) {
        return nullptr;
      }
      if (job* const rescued = rescue()) {
        return rescued;
      }
    }
  }
  if (context.successor != nullptr) {
    return std::exchange(context.successor, nullptr);
  }
  if (job* const forked = forks_.pop()) {
    return forked;
  }
  job* const next = begin_turn();
  return next != nullptr ? next : find_work();
}

job* worker::begin_turn() noexcept {
  turns_.begin_turn();
  if (has_ranked_work_) [[unlikely]] {
    return begin_ranked_turn();
  }
  return pop_normal();
}

job* worker::pop_normal() noexcept {
  if (std::exchange(events_go_first_, true)) {
    if (job* const event = events_.pop()) {
      events_go_first_ = false;
      return event;
    }
  }
  job* const next = ready_.pop();
  return next != nullptr ? next : events_.pop();
}

void worker::end_turn() noexcept {
  turn_has_ended_ = false;
  try {
    if (job* const rest = fork_bundle::pack(forks_, context.successor, bundles_)) {
      context.successor = nullptr;
      enqueue_by_priority(*rest, ready_);
      offer_surplus();
    }
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the turn goes on instead.
  }
}

bool worker::turn_is_over() noexcept {
  refuse_forked_child();
  if (turn_has_ended_ || (context.budget >= 0 && !vitals_.chores_overdue())) {
    return turn_has_ended_;
  }
  const clock::time_point now = clock::now();
  const turn_clock::stretch ended{.lasted = now - last_chores_,
                                  .unspent = std::max(context.budget, 0),
                                  .is_in_fresh_task = is_in_fresh_task()};
  if (vitals_.chores_overdue()) {
    favour_oldest_spawn();
  }
  age_forks(ended.lasted);
  do_chores(now);
  turn_has_ended_ = turns_.end_stretch(ended, rivals()) || is_wanted_elsewhere();
  context.budget = turns_.budget();
  return turn_has_ended_;
}

// Each fork that is let out may be one more computation in memory, so the wait doubles with each
// of those. A computation that runs for an hour ends up as about twenty.
void worker::age_forks(clock::duration lasted) noexcept {
  constexpr clock::duration patience = std::chrono::milliseconds{1};
  if (forks_.empty()) {
    return;
  }
  forks_waited_ += lasted;
  if (forks_waited_ > patience * (1U << std::min(bundles_.load(std::memory_order_relaxed), 24U))) {
    forks_waited_ = {};
    if (job* const oldest = forks_.take_oldest()) {
      fork_evicted(*oldest);
    }
  }
}

turn_clock::rivals worker::rivals() const noexcept {
  const std::size_t waiting = queued();
  if (waiting == 0) {
    return turn_clock::rivals::none;
  }
  const bool are_all_bundles =
      waiting == ready_.size() && waiting <= bundles_.load(std::memory_order_relaxed);
  return are_all_bundles ? turn_clock::rivals::only_bundles : turn_clock::rivals::some;
}

bool worker::is_wanted_elsewhere() const noexcept {
  return has_peers_ && (is_called_away() || (takes_spawns() && home_->has_stranded_work()) ||
                        turn_is_in_background_.load(std::memory_order_relaxed));
}

void worker::beat(clock::time_point now) noexcept {
  last_chores_ = now;
  context.budget = turns_.budget();
  may_look_around_ = has_peers_;
  vitals_.beat();
}

// Submitting a batch of I/O can take far longer than the tasks that made it. Were that counted
// against their budget, it would shrink, and so would the batches.
void worker::do_chores(clock::time_point now) noexcept {
  beat(now);
  collect_events(now);
  for (const lane each : lanes) {
    (this->*each).trim();
  }
  last_chores_ = clock::now();
}

void worker::collect_events(clock::time_point now) noexcept {
  wake_into_ = &events_;
  timers_.expire(now, timers_per_round);
  io_->poll(events_.size());
  wake_into_ = &ready_;
  collect_outside(outside_queue::kind::wake_up, events_);
  if (takes_spawns()) {
    collect_outside(outside_queue::kind::spawn, ready_);
  }
  if (has_peers_ && queued() > 1) {
    offer_work();
  }
}

void worker::collect_outside(outside_queue::kind what, run_queue& into) noexcept {
  if (home_->outside().has(what)) {
    job_list batch = home_->outside().take(what);
    for (last_batch_ = 0; !batch.empty(); ++last_batch_) {
      enqueue_by_priority(*batch.pop_front(), into);
    }
  }
}

void worker::enqueue(run_queue& queue, job& ready) noexcept {
  if (!queue.push(ready)) [[unlikely]] {
    home_->queue_from_outside(ready, outside_queue::kind_of(ready));
  }
}

void worker::offer_work() noexcept {
  home_->idle().offer(seat_);
}

// The other two queues are left to the next chores.
void worker::offer_surplus() noexcept {
  if (has_peers_ && events_.size() + ready_.size() > 1) {
    offer_work();
  }
}

void worker::make_ready(fiber& woken) noexcept {
  enqueue(*wake_into_, woken);
  // Events are offered once, when they have all been collected.
  if (wake_into_ == &ready_) {
    offer_surplus();
  }
}

void worker::launch(fiber& spawned) noexcept {
  enqueue(ready_, spawned);
  if (has_peers_) {
    offer_work();
  }
}

void worker::requeue(fiber& running) noexcept {
  if (dispatcher* const home = running.parent().inherited().home; home != home_) [[unlikely]] {
    home->make_ready(running);
  } else {
    make_ready(running);
  }
}

void worker::forks_published() noexcept {
  offer_work();
}

void worker::fork_evicted(job& oldest) noexcept {
  enqueue_by_priority(oldest, ready_);
}

}  // namespace whorl::detail
