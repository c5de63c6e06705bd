#include "testing/virtual_time.hpp"

#include <algorithm>

namespace whorl::detail {

void virtual_time::step() noexcept {
  // Enough for a crowd that wakes together to see the same time; but one may grow without end.
  const std::uint64_t free_steps = 1000 + 50 * std::min<std::size_t>(crowd_, 4'000);
  if (++steps_since_deadline_ <= free_steps) {
    return;
  }
  // A spin lasts a second after 55,000 steps, and a day after 2.6 million.
  const auto haste =
      static_cast<clock::rep>(std::min<std::uint64_t>(++steps_since_progress_ / 8192, 1000));
  const clock::time_point later = later_by(now_, std::chrono::microseconds{1 + haste * haste});
  if (const clock::time_point deadline = timers_.next_deadline();
      now_ < deadline && deadline <= later) {
    stop_at(deadline);
  } else {
    now_ = later;
  }
}

void virtual_time::progress(std::size_t ready) noexcept {
  steps_since_progress_ = 0;
  crowd_ = std::max(crowd_, ready + timers_.size());
}

bool virtual_time::jump() noexcept {
  const clock::time_point deadline = timers_.next_deadline();
  if (deadline == clock::time_point::max()) {
    return false;
  }
  stop_at(std::max(now_, deadline));
  return true;
}

void virtual_time::stop_at(clock::time_point deadline) noexcept {
  now_ = deadline;
  steps_since_deadline_ = 0;
  crowd_ = timers_.size();
}

}  // namespace whorl::detail
