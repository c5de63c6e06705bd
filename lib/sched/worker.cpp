#include "sched/worker.hpp"

#include "core/worker_registration.hpp"
#include "sched/fork_bundle.hpp"
#include "sched/scheduler.hpp"

#include <algorithm>
#include <new>
#include <utility>

namespace whorl::detail {
namespace {

constexpr clock::duration chore_interval = std::chrono::microseconds{40};

/// Bounds the delay when cheap awaits give way to dear ones; the monitor bounds it too.
constexpr int largest_budget = 4096;

int next_budget(int budget, clock::duration lasted) noexcept {
  if (lasted < chore_interval / 2) {
    return std::min(2 * budget, largest_budget);
  }
  return static_cast<int>(
      std::clamp<clock::rep>(budget * chore_interval / lasted, 1, largest_budget));
}

}  // namespace

worker::worker(scheduler& home, std::size_t index, bool has_peers, std::unique_ptr<driver> io)
    : forks_{*this, has_peers ? fork_deque::thieves::some : fork_deque::thieves::none},
      ready_{has_peers},
      events_{has_peers},
      home_{&home},
      io_{std::move(io)},
      has_peers_{has_peers},
      victims_{index + 1} {}

void worker::run() noexcept {
  const worker_registration registration{*this, forks_, timers_, *io_};
  on_this_thread_ = this;
  thread_.store(&context, std::memory_order_release);
  is_asleep_.store(false, std::memory_order_release);
  home_->worker_woke();
  beat(clock::now());
  while (job* next = next_job()) {
    if (next->next_step == job::step::unbundle) [[unlikely]] {
      next = &fork_bundle::unpack(*next, forks_);
    }
    static_cast<fiber*>(next)->run();
  }
  on_this_thread_ = nullptr;
}

job* worker::next_job() noexcept {
  if (--context.budget < 0 || turn_has_ended_ || chores_overdue_.load(std::memory_order_relaxed))
      [[unlikely]] {
    if (turn_is_over()) {
      end_turn();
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
  turn_is_new_ = true;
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
    if (job* const rest = fork_bundle::pack(forks_, context.successor)) {
      context.successor = nullptr;
      enqueue(ready_, *rest);
      offer_surplus();
    }
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the turn goes on instead.
  }
}

bool worker::turn_is_over() noexcept {
  if (turn_has_ended_ ||
      (context.budget >= 0 && !chores_overdue_.load(std::memory_order_relaxed))) {
    return turn_has_ended_;
  }
  const clock::time_point now = clock::now();
  const clock::duration lasted = now - last_chores_;
  budget_size_ = next_budget(budget_size_ - std::max(context.budget, 0), lasted);
  beat(now);
  collect_events(now);

  // A turn that has only just begun gets a whole budget of its own.
  const bool may_go_on = std::exchange(turn_is_new_, false) && lasted < 4 * chore_interval;
  turn_has_ended_ = !may_go_on && queued() != 0;
  return turn_has_ended_;
}

void worker::beat(clock::time_point now) noexcept {
  last_chores_ = now;
  budget_size_ = std::max(budget_size_, 1);
  context.budget = budget_size_;
  chores_overdue_.store(false, std::memory_order_relaxed);
  heartbeat_.store(heartbeat_.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
}

void worker::collect_events(clock::time_point now) noexcept {
  wake_into_ = &events_;
  timers_.expire(now);
  io_->poll();
  wake_into_ = &ready_;
  if (home_->has_outside_work()) {
    for (auto [queue, jobs] : {std::pair{&events_, home_->take_outside_wake_ups()},
                               std::pair{&ready_, home_->take_outside_spawns()}}) {
      while (job* const taken = jobs.pop_front()) {
        enqueue(*queue, *taken);
      }
    }
  }
  offer_surplus();
}

void worker::enqueue(run_queue& queue, job& ready) noexcept {
  if (!queue.push(ready)) [[unlikely]] {
    home_->queue_from_outside(ready, scheduler::kind::wake_up);
  }
}

void worker::offer_surplus() noexcept {
  if (has_peers_ && queued() > 1) {
    home_->idle().notify_from_worker();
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
  home_->idle().notify_from_worker();
}

void worker::requeue(fiber& running) noexcept {
  make_ready(running);
}

void worker::forks_published() noexcept {
  home_->idle().notify_from_worker();
}

void worker::fork_evicted(job& oldest) noexcept {
  enqueue(ready_, oldest);
}

bool worker::is_stalled() noexcept {
  const std::uint64_t heartbeat = heartbeat_.load(std::memory_order_relaxed);
  // Acquire: a worker that is seen awake is seen with its thread.
  return std::exchange(heartbeat_seen_, heartbeat) == heartbeat &&
         !is_asleep_.load(std::memory_order_acquire);
}

void worker::relieve() noexcept {
  chores_overdue_.store(true, std::memory_order_relaxed);
  thread_.load(std::memory_order_acquire)->raise_attention();
  // This matters even to a lone worker: a timeout marks a task that is blocked or spinning.
  timers_.expire(clock::now());
  if (!has_peers_) {
    return;
  }
  io_->poll();
  forks_.publish_for_owner();
  if (forks_.has_public() || queued() != 0) {
    home_->idle().notify();
  }
}

}  // namespace whorl::detail
