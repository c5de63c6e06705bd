#pragma once

// The workers and their threads: first the regulars, then the spares. A spare is made when it is
// first needed and kept to the end, with or without a thread, since other threads hold pointers to
// its timer wheel and driver; without a thread, that driver is closed. Only the monitor adds to the
// workforce.

#include <whorl/sched/driver.hpp>

#include "sched/worker.hpp"

#include <atomic>
#include <cstddef>
#include <memory>
#include <span>
#include <thread>
#include <vector>

namespace whorl::detail {

class workforce {
 public:
  using members = std::span<const std::unique_ptr<worker>>;

  /// A regular for each driver. A lone regular gets no spares.
  workforce(scheduler& home, std::vector<std::unique_ptr<driver>> drivers, std::size_t max_spares);

  /// Starts the regulars' threads. Throws `std::system_error`.
  void start();

  /// Joins all threads. The scheduler must be stopping, and the monitor stopped.
  void join() noexcept;

  // Any thread. Acquire: a worker that is counted is seen whole.

  [[nodiscard]] members regulars() const noexcept { return {workers_.data(), regulars_}; }
  /// Includes every worker that has a thread.
  [[nodiscard]] members active() const noexcept {
    return {workers_.data(), active_.load(std::memory_order_acquire)};
  }
  [[nodiscard]] members all() const noexcept {
    return {workers_.data(), made_.load(std::memory_order_acquire)};
  }
  [[nodiscard]] members active_spares() const noexcept { return active().subspan(regulars_); }
  [[nodiscard]] std::size_t spare_threads() const noexcept { return spare_threads_.load(); }
  [[nodiscard]] worker& any_regular() const noexcept;

  // On the monitor's thread.

  /// Gives a thread to a spare that has none, and gives that spare; or null at the cap. Throws
  /// `std::system_error` or `std::bad_alloc`.
  worker* start_spare(duty first);

  /// Joins the threads of the spares that have retired and ended.
  void reap() noexcept;

 private:
  struct berth {
    std::thread thread;
    std::atomic<bool> has_ended{false};
  };

  void start_worker(std::size_t index, const char* name);

  scheduler* home_;
  std::size_t regulars_;
  /// Both have their final size from the start.
  std::vector<std::unique_ptr<worker>> workers_;
  std::vector<berth> berths_;
  std::atomic<std::size_t> made_;
  std::atomic<std::size_t> active_;
  std::atomic<std::size_t> spare_threads_{0};
};

}  // namespace whorl::detail
