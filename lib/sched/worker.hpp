#pragma once

// How a worker chooses what to run.
//
// A *turn* begins with a job from one of two first-in first-out queues: `events_`, for what timers
// and I/O have woken, and `ready_`, for spawns, yields and all other wake-ups. They alternate, so a
// backlog in one does not delay the other. The turn goes on, last in first out, through whatever
// that job forks, which keeps a computation in cache and its memory proportional to its depth.
//
// Every await and every job spends one unit of a budget. When that runs out the worker does its
// chores: it fires timers, polls I/O and collects work from outside. It then sizes the next budget
// to last about `chore_interval`. If other jobs wait, the turn is over, and all that is left of it
// goes to the back of `ready_` as one bundle.
//
// A job that is alone in a queue wakes nobody, unless it was spawned, and is stolen only once it
// has been seen to wait. So two tasks that pass messages stay on one core.

#include <whorl/base/clock.hpp>
#include <whorl/core/fiber.hpp>
#include <whorl/sched/driver.hpp>
#include <whorl/sched/fork_deque.hpp>

#include "sched/run_queue.hpp"
#include "sched/timer_wheel.hpp"

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <random>
#include <span>

namespace whorl::detail {

class scheduler;

class worker final : worker_hooks, fork_deque::observer {
 public:
  worker(scheduler& home, std::size_t index, bool has_peers, std::unique_ptr<driver> io);

  /// The worker of `home` that this thread is, or null.
  static worker* current(const scheduler& home) noexcept {
    return on_this_thread_ != nullptr && on_this_thread_->home_ == &home ? on_this_thread_
                                                                         : nullptr;
  }

  /// The thread's whole life: returns when the scheduler stops.
  void run() noexcept;

  // On the worker's own thread.
  void make_ready(fiber& woken) noexcept;
  void launch(fiber& spawned) noexcept;

  /// Any thread.
  void interrupt() noexcept { io_->interrupt(); }

  /// From the monitor. True if the worker is awake and has done no chores since the last call.
  bool is_stalled() noexcept;

  /// From the monitor. Asks for the worker's attention, and does for it what cannot wait.
  void relieve() noexcept;

 private:
  /// A job seen alone in a queue, and how many had left that queue by then.
  struct lone_job {
    run_queue* queue;
    std::size_t taken;
  };

  bool turn_is_over() noexcept override;
  void requeue(fiber& running) noexcept override;
  void forks_published() noexcept override;
  void fork_evicted(job& oldest) noexcept override;

  // worker.cpp: running.
  job* next_job() noexcept;
  job* begin_turn() noexcept;
  void end_turn() noexcept;
  void enqueue(run_queue& queue, job& ready) noexcept;
  void offer_surplus() noexcept;
  void collect_events(clock::time_point now) noexcept;
  void beat(clock::time_point now) noexcept;
  [[nodiscard]] std::size_t queued() const noexcept { return events_.size() + ready_.size(); }

  // worker_idle.cpp: looking for work, and sleeping.
  job* find_work() noexcept;
  job* search(clock::time_point until) noexcept;
  job* sleep() noexcept;
  job* steal() noexcept;
  job* steal_stranded(std::span<const lone_job> watched) noexcept;
  job* steal_from(run_queue& victim, std::size_t count) noexcept;
  [[nodiscard]] bool others_have_work() const noexcept;

  static inline constinit thread_local worker* on_this_thread_ = nullptr;

  fork_deque forks_;
  run_queue ready_;
  run_queue events_;

  alignas(cache_line) scheduler* home_;
  std::unique_ptr<driver> io_;
  bool has_peers_;
  /// Where wake-ups go: `events_` while timers and I/O are being collected.
  run_queue* wake_into_ = &ready_;
  bool events_go_first_ = true;
  bool turn_is_new_ = false;
  bool turn_has_ended_ = false;
  int budget_size_ = 1;
  clock::time_point last_chores_;
  /// Whether work has lately come soon enough to be worth polling for.
  bool polling_pays_ = false;
  bool load_is_light_ = true;
  std::minstd_rand victims_;

  // Shared with the monitor.
  alignas(cache_line) std::atomic<std::uint64_t> heartbeat_{0};
  std::atomic<bool> is_asleep_{true};
  std::atomic<bool> chores_overdue_{false};
  std::atomic<thread_context*> thread_{nullptr};
  std::uint64_t heartbeat_seen_ = 0;

  timer_wheel timers_;
};

}  // namespace whorl::detail
