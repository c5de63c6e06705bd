#pragma once

// The run loop of a simulation. All that is ready lies in one pool, and the seed picks from it.
//
// The budget stays at zero, so every await asks `turn_is_over()`, where the seed may have the task
// step aside. The attention flag is raised there every time. So it makes no difference when another
// runtime raises it, and every fiber joins the task tree at its first await.
//
// Forks are stolen into the pool as soon as they are pushed. The task that pushed them is about to
// run its first child as a nested call, with no await in between; so that another may go first,
// the pool is served for a seeded while from inside the push, as a second worker would serve it.

#include <whorl/core/fiber.hpp>
#include <whorl/core/thread_context.hpp>
#include <whorl/sched/driver.hpp>
#include <whorl/sched/fork_deque.hpp>

#include "testing/interrupter.hpp"
#include "testing/virtual_time.hpp"

#include <cstddef>
#include <cstdint>
#include <vector>

namespace whorl::detail {

class seeded_scheduler final : public worker_hooks, fork_deque::observer {
 public:
  enum class halt : std::uint8_t { on_request, stuck, out_of_steps };

  /// The thread's generator must have been seeded.
  seeded_scheduler(virtual_time& time, driver& io, interrupter& interruptions);

  fork_deque& forks() noexcept { return forks_; }

  void add(fiber& ready) noexcept;
  void list_ready(std::vector<job*>& jobs) const {
    jobs.insert(jobs.end(), ready_.begin(), ready_.end());
  }

  /// Runs tasks and timers, spending the steps that `allow_steps` gave.
  halt run() noexcept;

  void allow_steps(std::uint64_t count) noexcept { steps_left_ = count; }

  /// Has `run` return once the running task has stepped aside.
  void request_halt() noexcept { is_halting_ = true; }

 private:
  bool turn_is_over() noexcept override;
  void requeue(fiber& running) noexcept override { ready_.push_back(&running); }
  void forks_published() noexcept override;
  void fork_evicted(job& oldest) noexcept override { add(static_cast<fiber&>(oldest)); }

  [[nodiscard]] bool must_halt() const noexcept { return is_halting_ || steps_left_ == 0; }
  void count_step() noexcept;
  void run_ready(std::size_t index) noexcept;

  fork_deque forks_{*this, fork_deque::thieves::some};
  virtual_time* time_;
  driver* io_;
  interrupter* interruptions_;
  std::vector<fiber*> ready_;
  /// The probability that an await ends a turn.
  double restlessness_;
  std::uint64_t steps_left_ = 0;
  /// A bound on the resumes that are nested on the native stack.
  int depth_ = 0;
  int nested_turns_left_ = 0;
  /// The task that is stepping aside does so only to unwind the native stack.
  bool keeps_turn_ = false;
  bool is_halting_ = false;
};

}  // namespace whorl::detail
