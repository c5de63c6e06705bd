#include "base/thread_signal.hpp"

#include <whorl/base/spin_lock.hpp>

#include "base/futex.hpp"
#include "base/poll_habit.hpp"

#include <sched.h>

#include <algorithm>

namespace whorl::detail {
namespace {

/// About what a sleep and a wake-up cost. A worker polls for longer, but it has a core to itself.
constinit thread_local poll_habit habit_of_this_thread{std::chrono::microseconds{12}};

}  // namespace

std::uint32_t thread_signal::raised_here() noexcept {
  return raised + static_cast<std::uint32_t>(std::max(::sched_getcpu(), 0));
}

void thread_signal::raise() noexcept {
  const void* const word = &state_;
  if (state_.exchange(raised_here()) == slept_on) {
    futex_wake(word);
  }
}

bool thread_signal::wait_until(clock::time_point deadline) noexcept {
  const clock::time_point began = clock::now();
  const clock::time_point end_of_polling = began + habit_of_this_thread.allowance();
  clock::time_point now = began;
  std::uint32_t seen = state_.load();
  for (; seen < raised && now < deadline; seen = state_.load(), now = clock::now()) {
    if (now < end_of_polling) {
      cpu_relax();
    } else if (seen == slept_on || state_.compare_exchange_strong(seen, slept_on)) {
      futex_wait(&state_, slept_on, deadline);
    }
  }
  habit_of_this_thread.note_wait(now - began);
  // Polling would only keep a raiser that shares this processor from running.
  if (seen == raised_here()) {
    habit_of_this_thread.give_up();
  }
  return state_.exchange(lowered) >= raised;
}

}  // namespace whorl::detail
