#include "testing/simulation.hpp"

#include <whorl/base/contract.hpp>
#include <whorl/base/random.hpp>
#include <whorl/inspect/dump.hpp>

#include "core/worker_registration.hpp"

#include <fmt/format.h>

#include <memory>
#include <utility>

namespace whorl::detail {
namespace {

using halt = seeded_scheduler::halt;

/// How long, in real time, a failed run waits for another thread to end a wait that cannot be
/// cancelled.
constexpr clock::duration patience_with_outsiders = std::chrono::seconds{1};

/// Seeds the thread's generator, and leaves it unpredictable again.
class seeded_stretch {
 public:
  explicit seeded_stretch(std::uint64_t seed) noexcept { seed_random(seed); }
  seeded_stretch(const seeded_stretch&) = delete;
  seeded_stretch& operator=(const seeded_stretch&) = delete;
  ~seeded_stretch() { seed_random(afterwards_); }

 private:
  std::uint64_t afterwards_ = random_bits();
};

}  // namespace

/// While this lives, the thread's clock, sockets and tasks are those of the simulation.
class simulation::installation {
 public:
  explicit installation(simulation& run) noexcept
      : worker_{run.scheduler_, run.scheduler_.forks(), run.time_.timers(), run.driver_} {
    current_ = &run;
    virtual_clock::current = &run.time_;
    socket_calls::replacement = &run.sockets_;
  }
  installation(const installation&) = delete;
  installation& operator=(const installation&) = delete;
  ~installation() {
    current_ = nullptr;
    virtual_clock::current = nullptr;
    socket_calls::replacement = nullptr;
  }

 private:
  worker_registration worker_;
};

simulation::simulation(const run_key& key, const testing::simulation_options& options)
    : key_{key},
      options_{options},
      interruptions_{key.cancellation_point},
      network_{options.network, time_} {}

simulation& simulation::needed_by(std::string_view call) {
  if (current_ == nullptr) {
    throw_usage_error(fmt::format("{} was called outside testing::simulate", call));
  }
  return *current_;
}

void simulation::run(const std::function<void(spawn_group<group>&)>& start) {
  const installation here{*this};
  start(root_);
  root_.close();
  scheduler_.allow_steps(options_.step_limit);
  const halt why = scheduler_.run();
  if (!has_ended()) {
    note_fault(why);
    unwind();
  }
  sockets_.close_all();
}

void simulation::note_fault(halt why) {
  admit_outsiders({});
  if (fault_.empty()) {
    fault_ = why == halt::stuck
                 ? "deadlock: every task waits, and nothing can wake one"
                 : fmt::format("still running after {} steps, which is the step_limit",
                               options_.step_limit);
  }
  fault_ += fmt::format(" (at {} s of virtual time)",
                        std::chrono::duration<double>{time_.now() - virtual_time::dawn}.count());
  task_dump_ = dump_tasks_at_rest(root_);
  if (task_dump_.ends_with('\n')) {
    task_dump_.pop_back();
  }
}

void simulation::unwind() {
  // Shields are broken only once what they protect has had its chance.
  root_.cancel();
  scheduler_.allow_steps(options_.step_limit);
  scheduler_.run();
  scheduler_.allow_steps(options_.step_limit);
  while (!has_ended() &&
         (root_.cancel_through_shields() || admit_outsiders(patience_with_outsiders)) &&
         scheduler_.run() != halt::out_of_steps) {
  }
}

bool simulation::admit_outsiders(clock::duration patience) {
  std::unique_lock lock{door_};
  if (!knock_.wait_for(lock, patience, [this] { return !woken_from_outside_.empty(); })) {
    return false;
  }
  if (fault_.empty()) {
    fault_ = "a wake-up from another thread cannot be simulated";
  }
  while (job* const woken = woken_from_outside_.pop_front()) {
    scheduler_.add(static_cast<fiber&>(*woken));
  }
  return true;
}

void simulation::make_ready(fiber& woken) noexcept {
  if (current_ == this) [[likely]] {
    scheduler_.add(woken);
    return;
  }
  // Notifying under the lock keeps the simulation alive until this thread has done with it.
  const std::lock_guard lock{door_};
  woken_from_outside_.push_back(woken);
  knock_.notify_one();
}

void simulation::report(failure orphan) noexcept {
  std::exception_ptr error = orphan.exception();
  if (options_.on_error) {
    try {
      options_.on_error(error);
      return;
    } catch (...) {
      error = std::current_exception();
    }
  }
  if (!first_unhandled_) {
    first_unhandled_ = std::move(error);
  }
}

void simulation::refuse(std::string_view what) noexcept {
  if (fault_.empty()) {
    fault_ = fmt::format("{} cannot be simulated", what);
    scheduler_.request_halt();
  }
}

void simulation::throw_verdict() const {
  // The main task's own exception comes first, as the others usually follow from it.
  if (fault_.empty() && (!first_unhandled_ || root_.has_failed())) {
    return;
  }
  std::string message = fmt::format("{} failed: {}", name_of_run(key_), fault_);
  if (first_unhandled_) {
    message += fmt::format("{}unhandled error in a task: {}", fault_.empty() ? "" : "\n",
                           message_of_exception(first_unhandled_));
  }
  if (!has_ended()) {
    message += "\nsome tasks could not be cancelled, and have been left suspended";
  }
  if (!task_dump_.empty()) {
    message += '\n' + task_dump_;
  }
  throw testing::simulation_failure{message, key_.seed, first_unhandled_};
}

std::string name_of_run(const run_key& key) {
  return key.cancellation_point ? fmt::format("seed {} with a cancellation at point {}", key.seed,
                                              *key.cancellation_point)
                                : fmt::format("seed {}", key.seed);
}

std::string message_of_exception(const std::exception_ptr& thrown) {
  try {
    std::rethrow_exception(thrown);
  } catch (const std::exception& error) {
    return error.what();
  } catch (...) {
    return "an exception that is not a std::exception";
  }
}

bool run_simulation(const run_key& key, const testing::simulation_options& options,
                    const std::function<void(spawn_group<group>&)>& start) {
  refuse_to_block_a_worker("testing::simulate");
  check_options(options);
  const seeded_stretch seeded{key.seed};
  auto owned = std::make_unique<simulation>(key, options);
  owned->run(start);
  // A suspended frame is never destroyed, so nor is what such frames refer to.
  simulation& ran = owned->has_ended() ? *owned : *owned.release();
  ran.throw_verdict();
  return ran.interruptions().has_cancelled();
}

}  // namespace whorl::detail

std::uint64_t whorl::testing::current_seed() {
  return detail::simulation::needed_by("testing::current_seed").seed();
}
