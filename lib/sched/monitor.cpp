#include "sched/monitor.hpp"

#include "sched/scheduler.hpp"

#include <pthread.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <cstdint>

namespace whorl::detail {

monitor::monitor(scheduler& watched, clock::duration period)
    : watched_{&watched},
      period_{period},
      timer_{checked_fd(::timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC), "timerfd_create")} {}

void monitor::start() {
  thread_ = std::thread{[this] { run(); }};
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
  const timespec span{.tv_sec = 0, .tv_nsec = period.count()};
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
  ::pthread_setname_np(::pthread_self(), "whorl-monitor");
  while (!is_stopping_) {
    std::uint64_t ticks = 0;
    if (::read(timer_.get(), &ticks, sizeof ticks) < 0) {
      continue;  // A signal.
    }
    for (const std::unique_ptr<worker>& sampled : watched_->workers()) {
      if (sampled->is_stalled()) {
        sampled->relieve();
      }
    }
    pause_if_idle();
  }
}

}  // namespace whorl::detail
