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
// goes to the back of `ready_` as one bundle. Now and then the oldest fork becomes a job of its
// own, so that a sibling that never ends cannot starve it.
//
// A job that is alone in a queue wakes nobody, unless it was spawned, and is stolen only once it
// has been seen to wait. So two tasks that pass messages stay on one core.

#include <whorl/base/clock.hpp>
#include <whorl/base/owned_counter.hpp>
#include <whorl/core/fiber.hpp>
#include <whorl/core/priority.hpp>
#include <whorl/sched/driver.hpp>
#include <whorl/sched/fork_deque.hpp>
#include <whorl/sched/stats.hpp>

#include "base/poll_habit.hpp"
#include "sched/idle_workers.hpp"
#include "sched/outside_queue.hpp"
#include "sched/run_queue.hpp"
#include "sched/timer_wheel.hpp"
#include "sched/turn_clock.hpp"
#include "sched/vitals.hpp"

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

namespace whorl::detail {

class scheduler;

/// What a worker is there for. A regular's is always `everything`; for a spare's, see spares.hpp.
enum class duty : std::uint8_t { everything, wake_ups, dismissed, benched, retired };

class worker final : worker_hooks, fork_deque::observer {
 public:
  worker(scheduler& home, std::size_t number, bool has_peers, std::unique_ptr<driver> io);

  /// The worker of `home` that this thread is, or null. A spare on the bench is none.
  static worker* current(const scheduler& home) noexcept {
    return on_this_thread_ != nullptr && on_this_thread_->home_ == &home ? on_this_thread_
                                                                         : nullptr;
  }

  /// The thread's whole life: returns when the scheduler stops, or a spare retires.
  void run() noexcept;

  // On the worker's own thread.
  void make_ready(fiber& woken) noexcept;
  [[nodiscard]] bool takes_spawns() const noexcept { return duty_ == duty::everything; }
  void launch(fiber& spawned) noexcept;
  void make_ready_ranked(fiber& woken) noexcept;

  // On any thread.
  /// Has idle workers come and look at this one.
  void offer_work() noexcept;
  [[nodiscard]] bool has_offered_work() const noexcept;
  [[nodiscard]] driver& io() const noexcept { return *io_; }
  [[nodiscard]] duty assigned_duty() const noexcept { return assigned_duty_.load(); }
  [[nodiscard]] bool has_events() const noexcept { return events_.size() != 0; }
  [[nodiscard]] bool has_public_forks() const noexcept { return forks_.has_public(); }
  [[nodiscard]] bool has_work() const noexcept { return has_public_forks() || queued() != 0; }
  [[nodiscard]] std::size_t queued() const noexcept {
    return high_.size() + events_.size() + ready_.size() + background_.size();
  }
  [[nodiscard]] worker_stats stats() const noexcept;
  void list_queued(std::vector<job*>& jobs) {
    for (const lane each : lanes) {
      (this->*each).list(jobs);
    }
  }
  using worker_hooks::tasks_finished;

  // On the monitor's thread.
  vitals& health() noexcept { return vitals_; }
  timer_wheel& timers() noexcept { return timers_; }
  void assign(duty next) noexcept;
  /// Does the I/O of a stalled worker, and puts its forks where others can take them.
  void relieve() noexcept;
  /// Moves the jobs queued at a stalled worker outside, where the stand-in finds those that have
  /// started.
  void sift_queues() noexcept;

 private:
  class lone_jobs;
  /// How many of the workers with an offer a thief looks at.
  enum class sweep : bool { some, all };
  /// One of the four queues, of whichever worker.
  using lane = run_queue worker::*;

  /// The time between looks at other workers' queues, each of which costs their owner a cache miss.
  /// It is also how long a lone job must be seen to wait before it is stolen.
  static constexpr clock::duration steal_interval = std::chrono::microseconds{3};

  bool turn_is_over() noexcept override;
  void requeue(fiber& running) noexcept override;
  void forks_published() noexcept override;
  void fork_evicted(job& oldest) noexcept override;

  // worker.cpp: running.
  job* next_job() noexcept;
  job* begin_turn() noexcept;
  job* pop_normal() noexcept;
  void end_turn() noexcept;
  void age_forks(clock::duration lasted) noexcept;
  [[nodiscard]] turn_clock::rivals rivals() const noexcept;
  [[nodiscard]] bool is_wanted_elsewhere() const noexcept;
  void enqueue(run_queue& queue, job& ready) noexcept;
  void offer_surplus() noexcept;
  void do_chores(clock::time_point now) noexcept;
  void collect_events(clock::time_point now) noexcept;
  void collect_outside(outside_queue::kind what, run_queue& into) noexcept;
  void beat(clock::time_point now) noexcept;

  // worker_idle.cpp: looking for work, and sleeping.
  job* find_work() noexcept;
  void heed_the_submitter() noexcept;
  job* search(clock::time_point until) noexcept;
  job* sleep() noexcept;
  void wait_in_driver() noexcept;

  // worker_steal.cpp: taking from other workers.
  job* steal(sweep extent) noexcept;
  job* look_at(worker& victim, lone_jobs& watched) noexcept;
  job* steal_lone(const lone_jobs& watched) noexcept;
  job* steal_from(run_queue& victim, std::size_t count, run_queue& into) noexcept;
  job* steal_half(worker& victim, std::span<const lane> from) noexcept;
  job* steal_fork(worker& victim) noexcept;

  // worker_stalled.cpp: getting at the work behind a long task.
  job* rescue() noexcept;
  void favour_oldest_spawn() noexcept;

  // worker_priorities.cpp: the other two queues.
  job* begin_ranked_turn() noexcept;
  job* steal_above_background() noexcept;
  void enqueue_by_priority(job& ready, run_queue& if_normal) noexcept;
  job* take_up(job* stolen) noexcept;
  void note_turn(bool is_background) noexcept;

  // worker_spare.cpp: coming on duty, and going off it.
  bool await_duty() noexcept;
  [[nodiscard]] bool is_called_away() const noexcept;
  job* await_wake_up() noexcept;
  void pass_on_work() noexcept;

  static inline constinit thread_local worker* on_this_thread_ = nullptr;

  fork_deque forks_;
  run_queue ready_;
  run_queue events_;
  run_queue high_;
  run_queue background_;

  /// The most urgent first.
  static constexpr std::array<lane, 4> lanes{&worker::high_, &worker::events_, &worker::ready_,
                                             &worker::background_};

  alignas(cache_line) scheduler* home_;
  std::unique_ptr<driver> io_;
  /// Where wake-ups go: `events_` while timers and I/O are being collected.
  run_queue* wake_into_ = &ready_;
  bool has_peers_;
  /// The duty that this thread last took up.
  duty duty_ = duty::benched;
  bool events_go_first_ = true;
  bool turn_has_ended_ = false;
  /// False only if `high_` and `background_` are empty, and this turn is not in the background.
  bool has_ranked_work_ = false;
  bool load_is_light_ = true;
  bool has_just_rescued_ = false;
  /// Whether to look for more urgent work at other workers before the next background turn.
  bool may_look_around_ = false;
  unsigned ranked_turns_ = 0;
  clock::time_point last_chores_;
  turn_clock turns_;
  poll_habit polling_{std::chrono::microseconds{50}};
  /// How many jobs were last taken from outside at once, since the worker last ran dry.
  unsigned last_batch_ = 0;
  /// How long forks have waited in the deque since the oldest was last let out.
  clock::duration forks_waited_{};
  /// The bundles that this worker has packed, and nobody has yet unpacked.
  std::atomic<unsigned> bundles_{0};
  owned_counter steals_;
  owned_counter sleeps_;

  alignas(cache_line) std::atomic<duty> assigned_duty_{duty::everything};
  /// A hint for thieves, about the forks.
  std::atomic<bool> turn_is_in_background_{false};

  idle_workers::seat seat_;
  vitals vitals_;
  timer_wheel timers_;
};

}  // namespace whorl::detail
