#include "sched/idle_workers.hpp"

namespace whorl::detail {

void idle_workers::notify() noexcept {
  // Adding nothing orders this after the caller's push, which a load would not.
  if (!needs_waking(counts_.fetch_add(0))) {
    return;
  }
  std::unique_lock lock{mutex_};
  if (!needs_waking(counts_.load())) {
    return;
  }
  driver* const chosen = sleepers_.back();
  sleepers_.pop_back();
  counts_.fetch_sub(one_sleeper - one_searcher);
  lock.unlock();
  chosen->interrupt();
}

void idle_workers::begin_sleep(driver& bed) noexcept {
  const std::lock_guard lock{mutex_};
  sleepers_.push_back(&bed);
  counts_.fetch_add(one_sleeper - one_searcher);
}

void idle_workers::end_sleep(driver& bed) noexcept {
  const std::lock_guard lock{mutex_};
  if (std::erase(sleepers_, &bed) != 0) {
    counts_.fetch_sub(one_sleeper - one_searcher);
  }
}

}  // namespace whorl::detail
