// Taking work from other workers.

#include <whorl/base/random.hpp>

#include "core/observer.hpp"
#include "sched/scheduler.hpp"
#include "sched/threads.hpp"
#include "sched/worker.hpp"

#include <algorithm>
#include <array>

namespace whorl::detail {
namespace {

// A sweep is bounded, so that it costs the same however many workers there are.
constexpr std::size_t offers_per_sweep = 4;
/// Workers without an offer may still have a job that waits alone.
constexpr std::size_t others_per_sweep = 3;

}  // namespace

/// Jobs seen alone in a queue. They are watched all at once, so the wait does not grow with them.
class worker::lone_jobs {
 public:
  struct sighting {
    run_queue* queue;
    /// How many had left that queue by then.
    std::size_t taken;
  };

  void add(sighting seen) noexcept {
    if (count_ < seen_.size()) {
      seen_[count_++] = seen;
    }
  }
  [[nodiscard]] std::span<const sighting> all() const noexcept { return {seen_.data(), count_}; }

 private:
  std::array<sighting, 16> seen_;
  std::size_t count_ = 0;
};

bool worker::has_offered_work() const noexcept {
  seat_.catch_up();
  return has_work();
}

job* worker::steal(sweep extent) noexcept {
  const idle_workers& idle = home_->idle();
  const workforce::members workers = home_->workers().active();
  const std::size_t first = random_below(workers.size());
  lone_jobs watched;
  job* stolen = nullptr;
  std::size_t looks = 0;
  idle.any_offer(first, [&](std::size_t number) {
    worker& victim = *home_->workers().all()[number];
    if (extent == sweep::all) {
      victim.seat_.catch_up();
    }
    stolen = look_at(victim, watched);
    return stolen != nullptr || (extent == sweep::some && ++looks == offers_per_sweep);
  });
  for (std::size_t i = 0; stolen == nullptr && i < std::min(workers.size(), others_per_sweep);
       ++i) {
    worker& victim = *workers[(first + i) % workers.size()];
    stolen = idle.has_offer(victim.seat_) ? nullptr : look_at(victim, watched);
  }
  return stolen != nullptr ? stolen : steal_lone(watched);
}

job* worker::look_at(worker& victim, lone_jobs& watched) noexcept {
  if (&victim == this) {
    return nullptr;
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
    if (size != 0) {
      watched.add({&queue, taken});
    }
  }
  return nullptr;
}

job* worker::steal_lone(const lone_jobs& watched) noexcept {
  if (!watched.all().empty()) {
    spin_for(steal_interval);
  }
  for (const auto [queue, taken] : watched.all()) {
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
