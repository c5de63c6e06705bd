#include <whorl/sync/selection.hpp>

#include <whorl/base/random.hpp>

#include <algorithm>
#include <functional>
#include <utility>

namespace whorl::detail {

bool selection::begin(waiter& sleeper, std::span<branch> branches) noexcept {
  sleeper_ = &sleeper;
  branches_ = branches;
  chosen_at_once_ = try_one_by_one();
  if (chosen_at_once_ == nullptr) {
    chosen_at_once_ = try_all_or_join();
  }
  if (chosen_at_once_ == nullptr && first_timer_ != nullptr) {
    arm_after(first_timer_->remaining);
  }
  return chosen_at_once_ != nullptr;
}

const selection::branch* selection::try_one_by_one() noexcept {
  for (std::size_t tried = 0; tried < branches_.size(); ++tried) {
    std::uint32_t& drawn = branches_[tried].drawn;
    if (const std::size_t left = branches_.size() - tried; left > 1) {
      std::swap(drawn, branches_[tried + random_below(left)].drawn);
    }
    const branch& next = branches_[drawn];
    if (next.is == branch::kind::queued) {
      if (wait_lock::guard held{next.entry->queue().lock()}; next.entry->try_complete(held)) {
        return &next;
      }
    } else if (next.is == branch::kind::timer) {
      if (next.remaining == clock::duration::zero()) {
        return &next;
      }
      if (first_timer_ == nullptr || next.remaining < first_timer_->remaining) {
        first_timer_ = &next;
      }
    }
  }
  return nullptr;
}

const selection::branch* selection::try_all_or_join() noexcept {
  // The first lock is released last, and its guard wakes those served under any of them.
  wait_lock unshared;
  const branch* const first = next_to_lock(nullptr);
  wait_lock* latest = first != nullptr ? &first->entry->queue().lock() : &unshared;
  wait_lock::guard held{*latest};
  while (branch* const next = next_to_lock(latest)) {
    latest = &next->entry->queue().lock();
    next->entrance = latest->held_.lock();
  }

  const branch* const chosen = try_all(held);
  for (const branch& each : branches_) {
    if (chosen == nullptr && each.entry != nullptr) {
      each.entry->join(*sleeper_, &verdict_);
    }
  }

  held.make_way();
  for (branch& each : branches_) {
    if (each.entrance) {
      biased_lock& lock = each.entry->queue().lock().held_;
      lock.make_way(*each.entrance);
      lock.unlock(*each.entrance);
    }
  }
  return chosen;
}

/// A branch whose lock has the lowest address above `after`; null if there is none.
selection::branch* selection::next_to_lock(const wait_lock* after) noexcept {
  branch* found = nullptr;
  const wait_lock* lowest = nullptr;
  for (branch& each : branches_) {
    const wait_lock* const lock = each.entry != nullptr ? &each.entry->queue().lock() : nullptr;
    if (std::less{}(after, lock) && (found == nullptr || std::less{}(lock, lowest))) {
      found = &each;
      lowest = lock;
    }
  }
  return found;
}

const selection::branch* selection::try_all(wait_lock::guard& held) noexcept {
  const branch* fallback = nullptr;
  for (const branch& place : branches_) {
    const branch& each = branches_[place.drawn];
    if (each.entry != nullptr && each.entry->try_complete(held)) {
      return &each;
    }
    if (each.is == branch::kind::fallback) {
      fallback = &each;
    }
  }
  return fallback;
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

const selection::branch& selection::conclude_wait() noexcept {
  leave_all();
  const void* const winner = verdict_.load(std::memory_order_relaxed);
  return winner == first_timer_ ? *first_timer_
                                : *std::ranges::find(branches_, winner, &branch::entry);
}

}  // namespace whorl::detail
