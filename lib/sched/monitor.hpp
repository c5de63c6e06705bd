#pragma once

// The monitor is the one thread that no task can hold up. While any worker is awake it looks at
// them all once a tick. For those that are stalled it does the I/O and finds their work a taker,
// and then it musters the spares. It also keeps the timers that nobody else does: those of stalled
// workers and of retired spares. It never runs a task.
//
// It sleeps on a timerfd, which workers start and stop themselves. So a worker that wakes for one
// message does not wake the monitor as well, and an idle runtime has no periodic wake-up.

#include <whorl/base/clock.hpp>
#include <whorl/base/unique_fd.hpp>

#include "sched/stall_listener.hpp"

#include <atomic>
#include <mutex>
#include <thread>

namespace whorl::detail {

class scheduler;
class spares;

class monitor {
 public:
  monitor(scheduler& watched, spares& reserve, clock::duration period, stall_listener* stalls);
  monitor(const monitor&) = delete;
  monitor& operator=(const monitor&) = delete;
  ~monitor() { stop(); }

  /// Starts the thread. Throws `std::system_error`.
  void start();
  void stop() noexcept;

  /// Called by a worker that is no longer counted as asleep.
  void resume() noexcept;

  /// Stops the timer if all workers are asleep, and no spare is left.
  void pause_if_idle() noexcept;

 private:
  void run() noexcept;
  bool await_tick(clock::time_point deadline) noexcept;
  void relieve_stalled() noexcept;
  /// Gives the time when the next of them is due.
  clock::time_point expire_unattended_timers() noexcept;
  void set_timer(clock::duration period) noexcept;

  scheduler* watched_;
  spares* spares_;
  stall_listener* stalls_;  // May be null.
  clock::duration period_;
  unique_fd timer_;
  std::mutex mutex_;
  std::atomic<bool> is_ticking_{false};
  std::atomic<bool> is_stopping_{false};
  std::thread thread_;
};

}  // namespace whorl::detail
