#include <whorl/sync/selection.hpp>

#include <whorl/base/random.hpp>

#include <algorithm>
#include <functional>
#include <utility>

namespace whorl::detail {

bool selection::begin(waiter& sleeper, std::span<branch> branches, clock::time_point now) noexcept {
  sleeper_ = &sleeper;
  branches_ = branches;
  // Descending, so that branches without a lock come last.
  std::ranges::sort(branches_, std::ranges::greater{}, lock_of);
  {
    // The first lock goes last, and its guard wakes those served under any of them.
    wait_lock unshared;
    wait_lock* const first = lock_of(branches_.front());
    wait_lock::guard held{first != nullptr ? *first : unshared};
    lock_all_but_first();
    chosen_at_once_ = try_each(now, held);
    if (chosen_at_once_ == nullptr) {
      join_all();
    }
    unlock_all_but_first();
  }
  if (chosen_at_once_ == nullptr && first_timer_ != nullptr) {
    arm(first_timer_->due);
  }
  return chosen_at_once_ != nullptr;
}

wait_lock* selection::lock_of(const branch& of) noexcept {
  return of.entry != nullptr ? &of.entry->queue().lock() : nullptr;
}

void selection::lock_all_but_first() noexcept {
  for (std::size_t i = 1; i < branches_.size(); ++i) {
    wait_lock* const lock = lock_of(branches_[i]);
    if (lock != nullptr && lock != lock_of(branches_[i - 1])) {
      branches_[i].entrance = lock->held_.lock();
    }
  }
}

void selection::unlock_all_but_first() noexcept {
  for (const branch& each : branches_) {
    if (each.entrance) {
      lock_of(each)->held_.unlock(*each.entrance);
    }
  }
}

const selection::branch* selection::try_each(clock::time_point now,
                                             wait_lock::guard& held) noexcept {
  // The shuffle starts from the order written, so that a seed decides it and addresses do not.
  std::ranges::sort(branches_, {}, &branch::index);
  const branch* fallback = nullptr;
  for (std::size_t tried = 0; tried < branches_.size(); ++tried) {
    branch& next = branches_[tried];
    std::swap(next, branches_[tried + random_below(branches_.size() - tried)]);
    switch (next.is) {
      case branch::kind::queued:
        if (next.entry->try_complete(held)) {
          return &next;
        }
        break;
      case branch::kind::timer:
        if (next.due <= now) {
          return &next;
        }
        if (first_timer_ == nullptr || next.due < first_timer_->due) {
          first_timer_ = &next;
        }
        break;
      case branch::kind::fallback:
        fallback = &next;
        break;
      case branch::kind::absent:
        break;
    }
  }
  return fallback;
}

void selection::join_all() noexcept {
  for (const branch& each : branches_) {
    if (each.entry != nullptr) {
      each.entry->join(*sleeper_, &verdict_);
    }
  }
}

void selection::expire() noexcept {
  if (claim(verdict_, first_timer_)) {
    sleeper_->wake();
  }
}

bool selection::withdraw() noexcept {
  if (!claim(verdict_, this)) {
    return false;
  }
  leave_all();
  return true;
}

void selection::leave_all() noexcept {
  // Relaxed: this thread made the claim, or was woken by the one that did.
  const void* const winner = verdict_.load(std::memory_order_relaxed);
  for (const branch& each : branches_) {
    if (each.entry != nullptr && each.entry != winner) {
      each.entry->leave();
    }
  }
  if (first_timer_ != winner) {
    disarm();
  }
}

std::size_t selection::conclude() noexcept {
  if (chosen_at_once_ != nullptr) {
    return chosen_at_once_->index;
  }
  leave_all();
  const void* const winner = verdict_.load(std::memory_order_relaxed);
  return winner == first_timer_ ? first_timer_->index
                                : std::ranges::find(branches_, winner, &branch::entry)->index;
}

}  // namespace whorl::detail
