#include "stress/program.hpp"

#include "io/ring_limits.hpp"
#include "sched/scheduler_limits.hpp"
#include "stress/plan.hpp"
#include "support/open_descriptors.hpp"

#include <algorithm>
#include <memory>
#include <optional>
#include <thread>
#include <vector>

namespace whorl::stress {
namespace {

runtime_options choose_runtime(dice& chance, error_book& errors) {
  constexpr detail::ring_limits tiny{.submissions = 8, .completions = 8, .receive_blocks = 2};
  constexpr detail::ring_limits old{.submissions = 8,
                                    .completions = 8,
                                    .cooperative_task_work = false,
                                    .provided_buffers = false,
                                    .waits_without_iowait = false};
  detail::limits_for_new_rings = chance.one_of(std::array{tiny, tiny, tiny, old});
  detail::limits_for_new_schedulers = {
      .queue_capacity = chance.one_of(std::array<std::size_t, 3>{2, 4, 256}),
      .has_monitor = chance.one_in(2)};

  runtime_options options;
  options.workers = chance.one_of(std::array<std::size_t, 12>{1, 1, 1, 1, 2, 2, 2, 3, 4, 5, 6, 8});
  options.backend = chance.one_in(2) ? backend::automatic : backend::epoll;
  options.on_error = [&errors](const std::exception_ptr& error) { errors.arrived(error); };
  options.max_spares = chance.below(4);
  options.blocking = {.max_threads = 1 + chance.below(3), .keep_alive = 8 * chance.moment()};
  options.stalls.threshold = clock::duration::max();
  if (chance.one_in(4)) {
    options.max_submissions = 1 + chance.below(3);
    options.when_full = rejection_policy::wait;
  }
  return options;
}

void collect(world& shared, handle<receipt>& submitted, receipt expected) {
  try {
    require(submitted.get() == expected, "a result reaches the thread that waits for it");
  } catch (const planned_error& error) {
    shared.errors.arrived(error);
  } catch (const std::system_error& error) {
    require(error.code() == std::errc::operation_canceled, error.what());
  }
}

/// Submits plans, and cancels, reads or drops their handles, until done or turned away.
void submit_from_outside(world& shared, dice chance, std::size_t most_fuel) {
  for (std::size_t rounds = 1 + chance.below(6); rounds != 0; --rounds) {
    const receipt seed = chance.roll();
    const bool is_doomed = chance.one_in(4);
    handle<receipt> submitted;
    try {
      submitted = shared.host->submit(
          follow, plan{shared, seed, chance.below(most_fuel)}.doomed(is_doomed));
    } catch (const rejected&) {
      require(shared.host->state() != runtime_state::running, "only a shutdown turns work away");
      return;
    }
    if (is_doomed) {
      std::this_thread::sleep_for(4 * chance.moment());
      submitted.cancel();
    }
    if (!chance.one_in(3)) {
      collect(shared, submitted, seed);
    }
  }
}

void drive(world& shared, dice& chance) {
  // In a busy program, one task's wake-up or cancellation makes up for another's that was lost.
  const std::size_t most_fuel = chance.one_of(std::array<std::size_t, 3>{6, 40, 300});
  std::vector<std::jthread> submitters(1 + chance.below(3));
  for (std::jthread& thread : submitters) {
    thread = std::jthread{submit_from_outside, std::ref(shared), dice{chance.roll()}, most_fuel};
  }
  std::this_thread::sleep_for(8 * chance.moment());
  switch (chance.below(16)) {
    case 0:
      shared.host->shutdown();
      break;
    case 1:
    case 2:
      shared.host->shutdown_now();
      break;
    case 3:
      static_cast<void>(dump_tasks());
      break;
    default:
      break;
  }
}

}  // namespace

void run_program(std::uint64_t seed) {
  static const std::ptrdiff_t descriptors_at_rest = test::open_descriptors();
  {
    dice chance{seed};
    const auto shared = std::make_unique<world>();
    std::optional<runtime> neighbour;
    if (chance.one_in(4)) {
      runtime_options options = choose_runtime(chance, shared->errors);
      options.workers = 1 + chance.below(2);
      options.max_submissions = runtime_options{}.max_submissions;
      shared->neighbour = &neighbour.emplace(std::move(options));
    }
    runtime host{choose_runtime(chance, shared->errors)};
    shared->host = &host;
    drive(*shared, chance);
    // Otherwise the destructor cancels what is left.
    if (!chance.one_in(4)) {
      host.shutdown();
      require(host.await_termination(clock::duration::max()), "a runtime terminates");
      const runtime_stats left = host.stats();
      require(left.tasks_live == 0 && left.total.tasks_queued == 0 && left.total.io_in_flight == 0,
              "a runtime ends with nothing in hand");
    }
  }
  require(test::open_descriptors() == descriptors_at_rest, "no descriptor leaks");
}

}  // namespace whorl::stress
