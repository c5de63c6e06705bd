#include "sched/timer_wheel.hpp"

#include <whorl/base/contract.hpp>
#include <whorl/base/random.hpp>
#include <whorl/core/thread_context.hpp>

#include <algorithm>
#include <bit>
#include <mutex>
#include <thread>

namespace whorl::detail {
namespace {

std::uint64_t nanoseconds_of(clock::time_point time) noexcept {
  return static_cast<std::uint64_t>(std::max<clock::rep>(time.time_since_epoch().count(), 0));
}

bool is_undated(clock::time_point deadline) noexcept {
  return deadline < clock::time_point{};
}

}  // namespace

void timer::arm(clock::time_point deadline) noexcept {
  invariant(context.timers != nullptr, "a timer was used outside a runtime");
  deadline_ = std::max(deadline, clock::time_point{});
  wheel_ = context.timers;
  wheel_->add(*this);
}

void timer::arm_after(clock::duration length) noexcept {
  // From this length on, a start that is noticed a moment late makes no difference.
  constexpr clock::duration long_enough = std::chrono::seconds{1};
  if (length < long_enough || context.timers == nullptr || is_simulated()) {
    arm(later_by(clock::now(), length));
  } else {
    arm_undated(length);
  }
}

void timer::arm_undated(clock::duration length) noexcept {
  deadline_ = clock::time_point{-length};
  wheel_ = context.timers;
  wheel_->add_undated(*this);
}

clock::time_point timer::settle_deadline() noexcept {
  // Relaxed: it changes once, and tells nothing about other memory.
  const std::atomic_ref deadline{deadline_};
  if (is_undated(deadline.load(std::memory_order_relaxed))) {
    wheel_->settle();
  }
  return deadline.load(std::memory_order_relaxed);
}

bool timer::try_disarm() noexcept {
  return wheel_ != nullptr && wheel_->remove(*this);
}

bool timer::disarm() noexcept {
  if (try_disarm()) {
    return true;
  }
  while (wheel_ != nullptr && wheel_->is_expiring(*this)) {
    std::this_thread::yield();
  }
  return false;
}

// Deadlines round up and the present rounds down, so no timer is early.
timer_wheel::tick timer_wheel::tick_of_deadline(clock::time_point deadline) const noexcept {
  return (nanoseconds_of(deadline) + (1U << tick_bits_) - 1) >> tick_bits_;
}

clock::time_point timer_wheel::time_of(tick when) const noexcept {
  const std::uint64_t count =
      std::min(when << tick_bits_, nanoseconds_of(clock::time_point::max()));
  return clock::time_point{clock::duration{static_cast<clock::rep>(count)}};
}

// A timer that is overdue shares the place of those that are due just now.
timer_wheel::place timer_wheel::place_of(tick when) const noexcept {
  when = std::max(when, reached_);
  const auto level = static_cast<unsigned>(std::bit_width((when ^ reached_) | 1U) - 1) / digit_bits;
  return {level, static_cast<unsigned>(when >> (level * digit_bits)) % (1U << digit_bits)};
}

std::optional<timer_wheel::place> timer_wheel::first_occupied() const noexcept {
  for (unsigned level = 0; level < level_count; ++level) {
    if (const std::uint64_t occupied = levels_[level].occupied; occupied != 0) {
      return place{level, static_cast<unsigned>(std::countr_zero(occupied))};
    }
  }
  return std::nullopt;
}

void timer_wheel::insert(timer& added) noexcept {
  const tick when = tick_of_deadline(added.deadline_);
  const place at = place_of(when);
  slot& into = slot_at(at);
  into.earliest = into.timers.empty() ? when : std::min(into.earliest, when);
  if (kind_ == timekeeping::simulated && !into.timers.empty() && random_below(2) == 0)
      [[unlikely]] {
    into.timers.push_front(added);
  } else {
    into.timers.push_back(added);
  }
  levels_[at.level].occupied |= std::uint64_t{1} << at.digit;
}

void timer_wheel::erase(timer& removed) noexcept {
  const place at = place_of(tick_of_deadline(removed.deadline_));
  intrusive_list<timer>& timers = slot_at(at).timers;
  timers.erase(removed);
  --size_;
  intrusive_list<timer>::mark_absent(removed);
  if (timers.empty()) {
    levels_[at.level].occupied &= ~(std::uint64_t{1} << at.digit);
  }
}

void timer_wheel::add(timer& added) noexcept {
  const std::lock_guard lock{lock_};
  insert(added);
  ++size_;
  if (added.deadline_ < earliest_.load(std::memory_order_relaxed)) {
    earliest_.store(added.deadline_, std::memory_order_relaxed);
  }
}

void timer_wheel::add_undated(timer& added) noexcept {
  const std::lock_guard lock{lock_};
  undated_.push_back(added);
  earliest_.store(clock::time_point::min(), std::memory_order_relaxed);
}

void timer_wheel::settle() noexcept {
  const std::lock_guard lock{lock_};
  date_undated();
}

// The clock is read under the lock, and so after every one of them was armed.
void timer_wheel::date_undated() noexcept {
  if (undated_.empty()) {
    return;
  }
  const clock::time_point now = clock::now();
  while (timer* const dated = undated_.pop_front()) {
    std::atomic_ref{dated->deadline_}.store(later_by(now, -dated->deadline_.time_since_epoch()),
                                            std::memory_order_relaxed);
    insert(*dated);
    ++size_;
  }
}

bool timer_wheel::remove(timer& removed) noexcept {
  const std::lock_guard lock{lock_};
  if (intrusive_list<timer>::is_marked_absent(removed)) {
    return false;
  }
  if (is_undated(removed.deadline_)) {
    undated_.erase(removed);
    intrusive_list<timer>::mark_absent(removed);
  } else {
    erase(removed);
  }
  return true;
}

timer* timer_wheel::take_due(tick now) noexcept {
  while (const std::optional<place> at = first_occupied()) {
    const unsigned shift = at->level * digit_bits;
    const tick start = ((reached_ >> shift >> digit_bits << digit_bits) | at->digit) << shift;
    if (start > now) {
      break;
    }
    reached_ = start;
    slot& arrived = slot_at(*at);
    if (at->level == 0) {
      timer* const due = arrived.timers.front();
      erase(*due);
      return due;
    }
    levels_[at->level].occupied &= ~(std::uint64_t{1} << at->digit);
    while (timer* const nearer = arrived.timers.pop_front()) {
      insert(*nearer);
    }
  }
  reached_ = std::max(reached_, now);
  return nullptr;
}

void timer_wheel::expire_due(clock::time_point now, std::size_t most) noexcept {
  std::unique_lock lock{lock_};
  date_undated();
  if (expiring_.load(std::memory_order_relaxed) != nullptr) {
    return;  // Another thread is at it, and leaves `earliest_` right.
  }
  for (; most != 0; --most) {
    timer* const due = take_due(nanoseconds_of(now) >> tick_bits_);
    if (due == nullptr) {
      break;
    }
    expiring_.store(due, std::memory_order_release);
    lock.unlock();
    due->expire();
    lock.lock();
  }
  expiring_.store(nullptr, std::memory_order_release);
  refresh_earliest();
}

clock::time_point timer_wheel::refresh_earliest() noexcept {
  date_undated();
  const std::optional<place> at = first_occupied();
  const clock::time_point earliest =
      at ? time_of(std::max(slot_at(*at).earliest, reached_)) : clock::time_point::max();
  earliest_.store(earliest, std::memory_order_relaxed);
  return earliest;
}

clock::time_point timer_wheel::next_deadline() noexcept {
  const std::lock_guard lock{lock_};
  return refresh_earliest();
}

}  // namespace whorl::detail
