#include "sched/spares.hpp"

#include "sched/scheduler.hpp"

#include <algorithm>
#include <utility>

namespace whorl::detail {
namespace {

/// How long a thread must stay unblocked to be relied on, so that a series of blocking calls does
/// not dismiss and enlist a spare for each.
constexpr std::uint64_t ticks_to_steady = 5;

/// How long the stand-in stays once a worker answers again, or once it is stalled itself.
constexpr std::uint64_t stand_in_patience = 10;

/// How long a long task that has taken up the stand-in holds back the next, before any doubling.
constexpr std::uint64_t succession_patience = 500;

/// How long a spare sleeps on duty before it is dismissed, and on the bench before it retires.
constexpr std::uint64_t idle_patience = 100;

constexpr std::uint64_t ticks_after_refusal = 100;

}  // namespace

void spares::muster() noexcept {
  workforce& workers = home_->workers();
  const std::size_t regulars = workers.regulars().size();
  const headcount heads = count_heads();
  const std::size_t able = heads.responsive + heads.running;
  const bool is_short_handed =
      able < regulars && home_->idle().sleeping() == 0 && home_->has_waiting_work();

  ticks_until_retry_ -= std::min<std::uint64_t>(ticks_until_retry_, 1);
  workers.reap();
  release_surplus(heads.steady);
  if (heads.responsive == 0 && !is_short_handed) {
    sift_stalled();
  }
  review_stand_in(heads, is_short_handed);
  ++ticks_since_reinforced_;
  if (is_short_handed) {
    reinforce(regulars - able, heads.responsive != 0);
  }
}

// Threads that queue for one lock look blocked too, and each spare would join them. Somebody is
// getting on meanwhile, so past the first few, spares then come singly and ever more slowly.
void spares::reinforce(std::size_t missing, bool is_anyone_responsive) noexcept {
  const workforce& workers = home_->workers();
  if (const std::size_t present = workers.spare_threads();
      is_anyone_responsive && present >= workers.regulars().size()) {
    missing = ticks_since_reinforced_ >= present ? 1 : 0;
  }
  for (; missing != 0 && enlist(duty::everything) != nullptr; --missing) {
    ticks_since_reinforced_ = 0;
  }
}

spares::headcount spares::count_heads() const noexcept {
  headcount heads;
  for (const std::unique_ptr<worker>& member : home_->workers().active()) {
    const vitals& health = member->health();
    if (health.is_blocked() ||
        (!health.is_stalled() && member->assigned_duty() != duty::everything)) {
      continue;
    }
    ++(health.is_stalled() ? heads.running : heads.responsive);
    heads.steady += static_cast<std::size_t>(health.ticks_unblocked() >= ticks_to_steady);
  }
  return heads;
}

bool spares::wake_ups_wait() const noexcept {
  return home_->outside().has(outside_queue::kind::wake_up) ||
         std::ranges::any_of(home_->workers().active(), &worker::has_events);
}

std::uint64_t spares::doubled_for_each_loss(std::uint64_t ticks) const noexcept {
  return ticks << std::min(stand_ins_lost_, 10U);
}

// The queues may also hold long computations that yield now and then. Each time that one of those
// takes up the stand-in, the wait doubles, until it outlasts their stretches.
void spares::sift_stalled() noexcept {
  const std::uint64_t patience = doubled_for_each_loss(stand_in_patience);
  for (const std::unique_ptr<worker>& member : home_->workers().active()) {
    if (member->health().ticks_stalled() >= patience) {
      member->sift_queues();
    }
  }
}

void spares::review_stand_in(const headcount& heads, bool is_short_handed) noexcept {
  ticks_answered_ = heads.responsive != 0 ? ticks_answered_ + 1 : 0;
  if (ticks_answered_ == stand_in_patience) {
    stand_ins_lost_ = 0;
  }
  if (worker* const present = stand_in_.load()) {
    const vitals& health = present->health();
    stand_ins_lost_ += static_cast<unsigned>(health.ticks_stalled() == stand_in_patience);
    if (is_short_handed || health.is_blocked() ||
        std::max(ticks_answered_, health.ticks_stalled()) >= stand_in_patience) {
      stand_in_ = nullptr;
      present->assign(duty::dismissed);
    } else if (wake_ups_wait()) {
      alert_stand_in();
    }
    return;
  }
  if (heads.responsive == 0 && !is_short_handed && !is_too_soon_for_stand_in() && wake_ups_wait()) {
    stand_in_ = last_stand_in_ = enlist(duty::wake_ups);
  }
}

// While the last stand-in is in a long task, the next would probably join it. But it may not, so it
// is only put off, and such threads grow with the logarithm of the time.
bool spares::is_too_soon_for_stand_in() const noexcept {
  if (last_stand_in_ == nullptr) {
    return false;
  }
  const vitals& health = last_stand_in_->health();
  return health.is_stalled() && !health.is_blocked() &&
         (!replaces_stand_in_ ||
          health.ticks_stalled() < doubled_for_each_loss(succession_patience));
}

void spares::release_surplus(std::size_t steady) noexcept {
  const workforce& workers = home_->workers();
  for (const std::unique_ptr<worker>& spare : workers.active_spares()) {
    const vitals& health = spare->health();
    const bool is_idle = health.ticks_asleep() >= idle_patience;
    const bool is_surplus =
        steady > workers.regulars().size() && health.ticks_unblocked() >= ticks_to_steady;
    if (spare->assigned_duty() == duty::everything && (is_idle || is_surplus)) {
      spare->assign(duty::dismissed);
      --steady;
    } else if (spare->assigned_duty() == duty::benched && is_idle) {
      spare->assign(duty::retired);
    }
  }
}

worker* spares::enlist(duty wanted) noexcept {
  worker* const recalled = recall(wanted);
  worker* const enlisted = recalled != nullptr ? recalled : recruit(wanted);
  if (enlisted == last_stand_in_) {
    last_stand_in_ = nullptr;
  }
  return enlisted;
}

// One that is only dismissed may not know it yet, and still start a long task: it is no stand-in.
worker* spares::recall(duty wanted) noexcept {
  for (const std::unique_ptr<worker>& spare : home_->workers().active_spares()) {
    const duty present = spare->assigned_duty();
    const bool is_free =
        present == duty::benched || (present == duty::dismissed && wanted == duty::everything);
    if (is_free && !spare->health().is_stalled()) {
      spare->assign(wanted);
      return spare.get();
    }
  }
  return nullptr;
}

worker* spares::recruit(duty wanted) noexcept {
  if (ticks_until_retry_ != 0) {
    return nullptr;
  }
  try {
    worker* const started = home_->workers().start_spare(wanted);
    has_reported_refusal_ = false;
    return started;
  } catch (...) {
    // The work stays queued, so there is nobody to tell but the error handler.
    ticks_until_retry_ = ticks_after_refusal;
    if (!std::exchange(has_reported_refusal_, true)) {
      home_->report(failure::current_exception());
    }
    return nullptr;
  }
}

}  // namespace whorl::detail
