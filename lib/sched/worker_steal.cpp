// Taking work from other workers.

#include <whorl/base/random.hpp>

#include "core/observer.hpp"
#include "sched/scheduler.hpp"
#include "sched/worker.hpp"

#include <algorithm>
#include <array>

namespace whorl::detail {

job* worker::steal() noexcept {
  const std::span workers = home_->workers().active();
  const std::size_t first = random_below(workers.size());
  // Lone jobs are watched all at once, so that the wait does not grow with the number of workers.
  std::array<lone_job, 16> lone_jobs;
  std::size_t watched = 0;
  for (std::size_t i = 0; i < workers.size(); ++i) {
    worker& victim = *workers[(first + i) % workers.size()];
    if (&victim == this) {
      continue;
    }
    if (job* const forked = victim.high_.size() == 0 ? steal_fork(victim) : nullptr) {
      return forked;
    }
    for (const lane each : lanes) {
      run_queue& queue = victim.*each;
      const std::size_t taken = queue.taken();
      const std::size_t size = queue.size();
      if (job* const stolen = size > 1 ? steal_from(queue, size / 2, this->*each) : nullptr) {
        return stolen;
      }
      if (size != 0 && watched < lone_jobs.size()) {
        lone_jobs[watched++] = {&queue, taken};
      }
    }
  }
  return steal_lone(std::span{lone_jobs}.first(watched));
}

job* worker::steal_lone(std::span<const lone_job> watched) noexcept {
  if (watched.empty()) {
    return nullptr;
  }
  for (const clock::time_point until = clock::now() + steal_interval; clock::now() < until;) {
    cpu_relax();
  }
  for (const auto [queue, taken] : watched) {
    if (job* const stolen = queue->taken() == taken ? steal_from(*queue, 1, ready_) : nullptr) {
      return stolen;
    }
  }
  return nullptr;
}

// Gives the oldest job, and keeps the rest.
job* worker::steal_from(run_queue& victim, std::size_t count, run_queue& into) noexcept {
  std::array<job*, 256> space;
  const std::span<job*> loot = victim.steal(std::span{space}.first(std::min(count, space.size())));
  if (loot.empty()) {
    return nullptr;
  }
  for (job* const stolen : loot.subspan(1)) {
    enqueue(into, *stolen);
  }
  detail::observer::note_steal(loot.size());
  return take_up(loot.front());
}

job* worker::steal_half(worker& victim, std::span<const lane> from) noexcept {
  for (const lane each : from) {
    const std::size_t half = ((victim.*each).size() + 1) / 2;
    if (job* const stolen = half != 0 ? steal_from(victim.*each, half, this->*each) : nullptr) {
      return stolen;
    }
  }
  return nullptr;
}

job* worker::steal_fork(worker& victim) noexcept {
  job* const forked = victim.forks_.steal();
  if (forked == nullptr) {
    return nullptr;
  }
  detail::observer::note_steal(1);
  return take_up(forked);
}

}  // namespace whorl::detail
