// Jobs of high and background priority have a queue each, which a worker looks at only while
// `has_ranked_work_` is set. The most urgent queue goes first, except that the lower ones each have
// a share of the turns to themselves.

#include "sched/fork_bundle.hpp"
#include "sched/scheduler.hpp"
#include "sched/worker.hpp"

#include <utility>

namespace whorl::detail {
namespace {

/// The priority that has first call on a turn: in 32 of them, background once and normal 4 times.
priority favoured_in(unsigned turn) noexcept {
  if (turn % 32 == 0) {
    return priority::background;
  }
  return turn % 8 == 4 ? priority::normal : priority::high;
}

}  // namespace

job* worker::begin_ranked_turn() noexcept {
  const priority favoured = favoured_in(++ranked_turns_);
  job* next = favoured == priority::background ? background_.pop() : nullptr;
  bool is_background = next != nullptr;
  if (favoured == priority::normal) {
    next = pop_normal();
  }
  next = next != nullptr ? next : high_.pop();
  next = next != nullptr ? next : pop_normal();
  if (next == nullptr && background_.size() != 0) {
    if (job* const stolen = steal_above_background()) {
      return stolen;
    }
    next = background_.pop();
    is_background = next != nullptr;
  }
  note_turn(is_background);
  return next;
}

// Without this, a worker with background work would never help with anything more urgent.
job* worker::steal_above_background() noexcept {
  if (!std::exchange(may_look_around_, false) || !takes_spawns()) {
    return nullptr;
  }
  for (const std::unique_ptr<worker>& victim : home_->workers().active()) {
    job* stolen = steal_half(*victim, std::span{lanes}.first(lanes.size() - 1));
    if (stolen == nullptr && !victim->turn_is_in_background_.load(std::memory_order_relaxed)) {
      stolen = steal_fork(*victim);
    }
    if (stolen != nullptr) {
      return stolen;
    }
  }
  return nullptr;
}

job* worker::take_up(job* stolen) noexcept {
  steals_.increment();
  turns_.begin_turn();
  note_turn(fork_bundle::priority_of(*stolen) == priority::background);
  return stolen;
}

void worker::note_turn(bool is_background) noexcept {
  // Stored only when it changes, since thieves read it.
  if (turn_is_in_background_.load(std::memory_order_relaxed) != is_background) {
    turn_is_in_background_.store(is_background, std::memory_order_relaxed);
  }
  has_ranked_work_ = is_background || high_.size() + background_.size() != 0;
}

void worker::enqueue_by_priority(job& ready, run_queue& if_normal) noexcept {
  const priority level = fork_bundle::priority_of(ready);
  if (level == priority::normal) {
    enqueue(if_normal, ready);
  } else {
    enqueue(level == priority::high ? high_ : background_, ready);
    has_ranked_work_ = true;
  }
}

void worker::make_ready_ranked(fiber& woken) noexcept {
  enqueue_by_priority(woken, ready_);
  if (has_peers_ && queued() > 1) {
    offer_work();
  }
}

}  // namespace whorl::detail
