#include "sched/idle_workers.hpp"

#include <whorl/base/contract.hpp>
#include <whorl/base/random.hpp>

#include "base/forked_child.hpp"

#include <algorithm>
#include <bit>

namespace whorl::detail {

idle_workers::idle_workers(std::size_t seats) noexcept
    : words_in_use_{(seats + word_bits - 1) / word_bits} {
  invariant(seats <= most_seats, "a scheduler was given too many workers and spares");
}

void idle_workers::withdraw_offer(const seat& dry) noexcept {
  if (has_offer(dry)) {
    offering_[dry.number_ / word_bits].fetch_and(~bit_of(dry));
  }
}

std::size_t idle_workers::next_offer(std::size_t number) const noexcept {
  for (; number / word_bits < words_in_use_; number += word_bits - number % word_bits) {
    if (const std::uint64_t rest = offering_[number / word_bits].load() >> (number % word_bits)) {
      return number + std::countr_zero(rest);
    }
  }
  return most_seats;
}

bool idle_workers::may_look() const noexcept {
  std::uint64_t offers = 0;
  for (std::size_t i = 0; i < words_in_use_; ++i) {
    offers += std::popcount(offering_[i].load());
  }
  // With no offer one still looks, for a job that waits alone.
  return random_below(searchers(counts_.load())) < std::max<std::uint64_t>(offers, 1);
}

void idle_workers::wake_one() noexcept {
  refuse_forked_child();
  std::unique_lock lock{mutex_};
  if (!needs_notifying()) {
    return;
  }
  seat& chosen = *sleepers_.front();
  rouse(chosen);
  lock.unlock();
  chosen.bed_->interrupt();
}

void idle_workers::begin_sleep(seat& tired) noexcept {
  const std::lock_guard lock{mutex_};
  sleepers_.push_front(tired);
  // Relaxed: only its own thread reads it without the mutex.
  tired.is_asleep_.store(true, std::memory_order_relaxed);
  counts_.fetch_add(one_sleeper - one_searcher);
}

void idle_workers::end_sleep(seat& rested) noexcept {
  if (rested.is_asleep_.load(std::memory_order_acquire)) {
    const std::lock_guard lock{mutex_};
    if (rested.is_asleep_.load(std::memory_order_relaxed)) {
      rouse(rested);
    }
  }
}

void idle_workers::rouse(seat& sleeper) noexcept {
  sleepers_.erase(sleeper);
  counts_.fetch_sub(one_sleeper - one_searcher);
  // Release: a sleeper that sees this without the mutex is counted as a searcher by then.
  sleeper.is_asleep_.store(false, std::memory_order_release);
}

}  // namespace whorl::detail
