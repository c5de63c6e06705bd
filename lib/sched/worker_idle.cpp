// What a worker does when its queues are empty: poll, steal, and at last sleep in its driver.

#include "sched/scheduler.hpp"
#include "sched/worker.hpp"

#include <algorithm>
#include <array>

namespace whorl::detail {
namespace {

using std::chrono::microseconds;

/// How long to poll before sleeping, while work has lately come within that time.
constexpr clock::duration longest_poll = microseconds{50};
constexpr clock::duration waking_cost = microseconds{25};

/// How long to go on looking at the queues of peers that are awake.
constexpr clock::duration longest_search = microseconds{12};

/// The time between looks at other workers' queues, each of which costs their owner a cache miss.
/// It is also how long a lone job must be seen to wait before it is stolen.
constexpr clock::duration steal_interval = microseconds{3};

/// After a sleep this long, the load is taken to be light.
constexpr clock::duration long_sleep = std::chrono::milliseconds{2};

constexpr std::size_t largest_haul = 256;

}  // namespace

job* worker::find_work() noexcept {
  const clock::time_point ran_dry = clock::now();
  beat(ran_dry);
  collect_events(ran_dry);
  if (job* const next = begin_turn()) {
    return next;
  }

  idle_workers& idle = home_->idle();
  idle.begin_search();
  job* found = search(ran_dry + (polling_pays_ ? longest_poll : clock::duration::zero()));
  while (found == nullptr && !home_->is_stopping()) {
    found = sleep();
    if (found == nullptr) {
      found = search({});
    }
  }
  // Those who queued work during the search woke nobody, and there may be more than this one job.
  if (idle.end_search() && has_peers_ && (queued() != 0 || others_have_work())) {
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
  if (home_->idle().sleeping() + 1 < home_->workers().size()) {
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
  if (stolen == nullptr && !home_->has_outside_work()) {
    ready_.shrink();
    events_.shrink();
    is_asleep_.store(true, std::memory_order_relaxed);
    if (load_is_light_) {
      home_->worker_rests();
    }
    wake_into_ = &events_;
    io_->wait(timers_.next_deadline());
    wake_into_ = &ready_;
    beat(clock::now());
    is_asleep_.store(false, std::memory_order_release);
  }
  idle.end_sleep(*io_);
  home_->worker_woke();
  return stolen;
}

job* worker::steal() noexcept {
  const std::span workers = home_->workers();
  const std::size_t first = victims_() % workers.size();
  // Lone jobs are watched all at once, so that the wait does not grow with the number of workers.
  std::array<lone_job, 16> lone_jobs;
  std::size_t watched = 0;
  for (std::size_t i = 0; i < workers.size(); ++i) {
    worker& victim = *workers[(first + i) % workers.size()];
    if (&victim == this) {
      continue;
    }
    if (job* const forked = victim.forks_.steal()) {
      return forked;
    }
    for (run_queue* const queue : {&victim.events_, &victim.ready_}) {
      const std::size_t taken = queue->taken();
      const std::size_t size = queue->size();
      if (job* const stolen = size > 1 ? steal_from(*queue, size / 2) : nullptr) {
        return stolen;
      }
      if (size != 0 && watched < lone_jobs.size()) {
        lone_jobs[watched++] = {queue, taken};
      }
    }
  }
  return steal_stranded(std::span{lone_jobs}.first(watched));
}

job* worker::steal_stranded(std::span<const lone_job> watched) noexcept {
  if (watched.empty()) {
    return nullptr;
  }
  for (const clock::time_point until = clock::now() + steal_interval; clock::now() < until;) {
    cpu_relax();
  }
  for (const auto [queue, taken] : watched) {
    if (job* const stolen = queue->taken() == taken ? steal_from(*queue, 1) : nullptr) {
      return stolen;
    }
  }
  return nullptr;
}

job* worker::steal_from(run_queue& victim, std::size_t count) noexcept {
  std::array<job*, largest_haul> space;
  const std::span<job*> loot = victim.steal(std::span{space}.first(std::min(count, largest_haul)));
  if (loot.empty()) {
    return nullptr;
  }
  for (job* const stolen : loot.subspan(1)) {
    enqueue(ready_, *stolen);
  }
  return loot.front();
}

bool worker::others_have_work() const noexcept {
  return home_->has_outside_work() ||
         std::ranges::any_of(home_->workers(), [](const std::unique_ptr<worker>& other) {
           return other->forks_.has_public() || other->queued() != 0;
         });
}

}  // namespace whorl::detail
