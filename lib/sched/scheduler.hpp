#pragma once

#include <whorl/core/environment.hpp>
#include <whorl/sched/driver.hpp>

#include "sched/blocking_pool.hpp"
#include "sched/idle_workers.hpp"
#include "sched/monitor.hpp"
#include "sched/worker.hpp"

#include <atomic>
#include <cstddef>
#include <memory>
#include <mutex>
#include <span>
#include <thread>
#include <vector>

namespace whorl::detail {

/// The workers, their threads, and what they share: the queues for work from other threads, the
/// idle protocol and the monitor.
class scheduler final : public dispatcher {
 public:
  enum class kind : bool { wake_up, spawn };

  /// Tests do without the monitor, which would hide a lost wake-up.
  enum class monitoring : bool { off, on };

  /// Starts a worker on each driver. Throws `std::system_error` if a thread cannot start.
  scheduler(std::vector<std::unique_ptr<driver>> drivers,
            std::shared_ptr<const error_handler> on_error, const blocking_options& blocking = {},
            monitoring watch = monitoring::on);
  scheduler(const scheduler&) = delete;
  scheduler& operator=(const scheduler&) = delete;

  /// Joins the threads. No fiber may be left.
  ~scheduler() { stop(); }

  void make_ready(fiber& woken) noexcept override;
  void launch(fiber& spawned) noexcept override;
  void report(failure orphan) noexcept override;
  blocking_pool* blocking_threads() noexcept override { return &blocking_; }

  // The rest is for the workers and the monitor.

  void queue_from_outside(job& ready, kind what) noexcept;
  [[nodiscard]] bool has_outside_work() const noexcept { return has_outside_work_.load(); }
  job_list take_outside_wake_ups() noexcept { return take_batch(outside_wake_ups_); }
  job_list take_outside_spawns() noexcept { return take_batch(outside_spawns_); }

  [[nodiscard]] std::span<const std::unique_ptr<worker>> workers() const noexcept {
    return workers_;
  }
  idle_workers& idle() noexcept { return idle_; }
  [[nodiscard]] bool is_idle() const noexcept { return idle_.sleeping() == workers_.size(); }
  [[nodiscard]] bool is_stopping() const noexcept { return is_stopping_.load(); }
  void worker_woke() noexcept { monitor_.resume(); }
  void worker_rests() noexcept { monitor_.pause_if_idle(); }

 private:
  job_list take_batch(job_list& from) noexcept;
  void stop() noexcept;

  idle_workers idle_;

  std::mutex outside_mutex_;
  job_list outside_wake_ups_;
  job_list outside_spawns_;

  alignas(cache_line) std::atomic<bool> has_outside_work_{false};
  std::atomic<bool> is_stopping_{false};
  std::shared_ptr<const error_handler> on_error_;
  std::vector<std::unique_ptr<worker>> workers_;
  std::vector<std::thread> threads_;
  blocking_pool blocking_;
  monitor monitor_;
};

}  // namespace whorl::detail
