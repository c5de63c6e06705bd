#include "sched/monitor.hpp"

#include <whorl/base/random.hpp>

#include "base/timespec.hpp"
#include "core/observer.hpp"
#include "sched/scheduler.hpp"
#include "sched/threads.hpp"

#include <poll.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>

namespace whorl::detail {
namespace {

/// Each fork that a busy worker takes on is one more computation in memory, so that is done seldom.
constexpr std::uint64_t ticks_per_rescued_fork = 10;

}  // namespace

monitor::monitor(scheduler& watched, spares& reserve, clock::duration period,
                 stall_listener* stalls)
    : watched_{&watched},
      spares_{&reserve},
      stalls_{stalls},
      period_{period},
      timer_{checked_fd(::timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK),
                        "timerfd_create")} {}

void monitor::start() {
  thread_ = start_thread("whorl-monitor", [this] { run(); });
}

void monitor::stop() noexcept {
  if (!thread_.joinable()) {
    return;
  }
  {
    const std::lock_guard lock{mutex_};
    is_stopping_ = true;
    is_ticking_ = true;
    const itimerspec at_once{.it_interval = {}, .it_value = {.tv_sec = 0, .tv_nsec = 1}};
    ::timerfd_settime(timer_.get(), 0, &at_once, nullptr);
  }
  thread_.join();
}

void monitor::set_timer(clock::duration period) noexcept {
  const timespec span = to_timespec(period);
  const itimerspec setting{.it_interval = span, .it_value = span};
  ::timerfd_settime(timer_.get(), 0, &setting, nullptr);
}

// Sequentially consistent: a worker counts itself awake and then reads the flag, and a pause clears
// the flag and then reads the count, so the timer never stays stopped while a worker runs.
void monitor::resume() noexcept {
  if (is_ticking_) {
    return;
  }
  const std::lock_guard lock{mutex_};
  if (!is_ticking_.exchange(true)) {
    set_timer(period_);
  }
}

void monitor::pause_if_idle() noexcept {
  if (!watched_->is_idle()) {
    return;
  }
  const std::lock_guard lock{mutex_};
  if (is_stopping_ || !is_ticking_.exchange(false)) {
    return;
  }
  if (watched_->is_idle()) {
    set_timer(clock::duration::zero());
  } else {
    is_ticking_ = true;
  }
}

void monitor::run() noexcept {
  prefer_short_slices(true);
  for (clock::time_point next_timer = clock::time_point::max(); !is_stopping_;) {
    // Workers that stand still for a task dump are not stalled, and need no spares.
    if (!await_tick(next_timer) || observer::is_holding_workers()) {
      next_timer = expire_unattended_timers();
      continue;
    }
    relieve_stalled();
    expire_unattended_timers();
    spares_->muster();
    // Again, since this may be the last tick, and a spare that has just ended may have left some.
    next_timer = expire_unattended_timers();
    // A worker may have stopped the timer just before a spare was started.
    if (watched_->is_idle()) {
      pause_if_idle();
    } else {
      resume();
    }
  }
}

// False at the deadline, or for a signal. A worker that stops the timer takes back a tick that has
// not been read yet, so the read must not block: it would sleep through the deadline.
bool monitor::await_tick(clock::time_point deadline) noexcept {
  const timespec limit = time_until(deadline);
  pollfd ticker{.fd = timer_.get(), .events = POLLIN, .revents = 0};
  std::uint64_t ticks = 0;
  return ::ppoll(&ticker, 1, deadline != clock::time_point::max() ? &limit : nullptr, nullptr) >
             0 &&
         ::read(timer_.get(), &ticks, sizeof ticks) > 0;
}

void monitor::relieve_stalled() noexcept {
  const clock::time_point now = clock::now();
  const workforce::members workers = watched_->workers().active();
  // Only the last one named is helped, so the order changes.
  const std::size_t first = random_below(workers.size());
  for (std::size_t i = 0; i < workers.size(); ++i) {
    worker& member = *workers[(first + i) % workers.size()];
    vitals& health = member.health();
    health.examine(now);
    if (health.is_stalled() && stalls_ != nullptr) {
      stalls_->worker_stalled(health.thread(), health.time_stalled(), health.is_blocked());
    }
    if (!health.is_stalled() || workers.size() == 1) {
      continue;
    }
    member.relieve();
    const bool fork_is_due = health.ticks_stalled() % ticks_per_rescued_fork == 0;
    if (member.queued() != 0 || (fork_is_due && member.has_public_forks())) {
      watched_->name_stranded(member);
    }
  }
}

// This matters even to a lone worker: a timeout marks a task that is blocked or spinning.
clock::time_point monitor::expire_unattended_timers() noexcept {
  const clock::time_point now = clock::now();
  clock::time_point earliest = clock::time_point::max();
  for (const std::unique_ptr<worker>& member : watched_->workers().all()) {
    if (member->health().is_stalled() || member->assigned_duty() == duty::retired) {
      member->timers().expire(now);
      // A timer that is still due is in the hands of a thread that stalled while expiring it.
      if (const clock::time_point next = member->timers().next_deadline(); next > now) {
        earliest = std::min(earliest, next);
      }
    }
  }
  return earliest;
}

}  // namespace whorl::detail
