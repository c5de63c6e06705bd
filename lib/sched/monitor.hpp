#pragma once

// The monitor is the one thread that no task can hold up. While any worker is awake it looks at
// them all once a period, and relieves those that have done no chores since its last look.
//
// It sleeps on a timerfd, which workers start and stop themselves. So a worker that wakes for one
// message does not wake the monitor as well, and an idle runtime has no periodic wake-up.

#include <whorl/base/clock.hpp>
#include <whorl/base/unique_fd.hpp>

#include <atomic>
#include <mutex>
#include <thread>

namespace whorl::detail {

class scheduler;

class monitor {
 public:
  monitor(scheduler& watched, clock::duration period);
  monitor(const monitor&) = delete;
  monitor& operator=(const monitor&) = delete;
  ~monitor() { stop(); }

  /// Starts the thread. Throws `std::system_error`.
  void start();
  void stop() noexcept;

  /// Called by a worker that is no longer counted as asleep.
  void resume() noexcept;

  /// Stops the timer if all workers are asleep.
  void pause_if_idle() noexcept;

 private:
  void run() noexcept;
  void set_timer(clock::duration period) noexcept;

  scheduler* watched_;
  clock::duration period_;
  unique_fd timer_;
  std::mutex mutex_;
  std::atomic<bool> is_ticking_{false};
  std::atomic<bool> is_stopping_{false};
  std::thread thread_;
};

}  // namespace whorl::detail
