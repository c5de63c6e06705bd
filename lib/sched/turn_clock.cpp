#include "sched/turn_clock.hpp"

#include <algorithm>
#include <utility>

namespace whorl::detail {

bool turn_clock::end_stretch(stretch ended, rivals waiting) noexcept {
  const bool was_short = ended.lasted < chore_interval / 2;
  const bool could_be_longer = was_short && budget_ < largest_budget;
  const bool is_fresh = turn_is_new_ && ended.is_in_fresh_task;

  const clock::rep spent = budget_ - ended.unspent;
  const clock::rep fitting = was_short ? 2 * spent : spent * chore_interval / ended.lasted;
  budget_ = static_cast<int>(
      std::clamp<clock::rep>(fitting, is_fresh ? fresh_budget : 1, largest_budget));
  turn_length_ = (turn_is_new_ ? clock::duration::zero() : turn_length_) + ended.lasted;

  // It was the budget that was too small, not the turn that was too long.
  if (could_be_longer) {
    return false;
  }
  // A turn that has only just begun gets a whole budget of its own, unless the stretch was so long
  // that the turn may be to blame. A fresh task gets one even then, since the delay may be none of
  // its doing, and tasks that are spawned in order should reach their first wait in order.
  if (std::exchange(turn_is_new_, false) && (is_fresh || ended.lasted < 4 * chore_interval)) {
    return false;
  }
  // Swapping one computation for another costs microseconds, so among themselves they take long
  // turns.
  return waiting == rivals::some || (waiting == rivals::only_bundles && turn_length_ >= long_turn);
}

}  // namespace whorl::detail
