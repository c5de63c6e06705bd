#pragma once

#include <whorl/core/environment.hpp>
#include <whorl/sched/blocking_options.hpp>
#include <whorl/sched/driver.hpp>
#include <whorl/sched/stats.hpp>

#include "sched/blocking_pool.hpp"
#include "sched/fork_guard.hpp"
#include "sched/idle_workers.hpp"
#include "sched/monitor.hpp"
#include "sched/outside_queue.hpp"
#include "sched/ranked_dispatcher.hpp"
#include "sched/spares.hpp"
#include "sched/worker.hpp"
#include "sched/workforce.hpp"

#include <atomic>
#include <cstddef>
#include <memory>
#include <mutex>
#include <vector>

namespace whorl::detail {

struct scheduler_options {
  std::size_t max_spares = 0;
  blocking_options blocking{};
  stall_listener* stalls = nullptr;
};

/// The workers, and what they share: the queue for work from other threads, the idle protocol, the
/// monitor and the blocking pool. It is the dispatcher of normal priority.
class scheduler final : public dispatcher {
 public:
  /// Starts a worker on each driver. Throws `std::system_error` if a thread cannot start.
  scheduler(std::vector<std::unique_ptr<driver>> drivers,
            std::shared_ptr<const error_handler> on_error, const scheduler_options& options);
  scheduler(const scheduler&) = delete;
  scheduler& operator=(const scheduler&) = delete;
  ~scheduler() { stop(); }

  /// Joins all threads. No fiber may be left. Any other thread may call this, any number of times.
  void stop() noexcept;

  /// Whether the caller is one of the workers or blocking threads.
  [[nodiscard]] bool owns_this_thread() const noexcept {
    return worker::current(*this) != nullptr || blocking_.owns_this_thread();
  }

  [[nodiscard]] runtime_stats stats() const;

  void make_ready(fiber& woken) noexcept override;
  void launch(fiber& spawned) noexcept override;
  void report(failure orphan) noexcept override;
  blocking_pool* blocking_threads() noexcept override { return &blocking_; }
  void list_queued(std::vector<job*>& jobs) override;
  dispatcher& at(priority level) noexcept override;

  // The rest is for the workers and the monitor.

  workforce& workers() noexcept { return workers_; }
  idle_workers& idle() noexcept { return idle_; }
  outside_queue& outside() noexcept { return outside_; }
  void queue_from_outside(job& ready, outside_queue::kind what) noexcept;

  /// Whether there is anything that an idle worker could take.
  [[nodiscard]] bool has_waiting_work() const noexcept;
  /// The same, of the work that an idle worker is sure to find.
  [[nodiscard]] bool has_offered_work() const noexcept;

  /// Whether the monitor has nothing to watch.
  [[nodiscard]] bool is_idle() const noexcept {
    return idle_.sleeping() == workers_.regulars().size() && workers_.spare_threads() == 0;
  }
  [[nodiscard]] bool is_stopping() const noexcept { return is_stopping_.load(); }
  void worker_woke() noexcept { monitor_.resume(); }
  void worker_rests() noexcept { monitor_.pause_if_idle(); }

  /// Names a stalled worker with work behind it, for the next worker that does its chores.
  void name_stranded(worker& stalled) noexcept { stranded_.store(&stalled); }
  [[nodiscard]] bool has_stranded_work() const noexcept { return stranded_.load() != nullptr; }
  worker* take_stranded() noexcept {
    return has_stranded_work() ? stranded_.exchange(nullptr) : nullptr;
  }

 private:
  [[no_unique_address]] fork_guard fork_guard_;
  idle_workers idle_;
  outside_queue outside_;

  alignas(cache_line) std::atomic<bool> is_stopping_{false};
  std::atomic<worker*> stranded_{nullptr};
  std::shared_ptr<const error_handler> on_error_;
  ranked_dispatcher high_{*this, priority::high};
  ranked_dispatcher background_{*this, priority::background};
  workforce workers_;
  std::mutex stop_mutex_;

  alignas(cache_line) spares spares_{*this};
  monitor monitor_;
  alignas(cache_line) blocking_pool blocking_;
};

}  // namespace whorl::detail
