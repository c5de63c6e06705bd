#pragma once

#include <whorl/scope/handle.hpp>
#include <whorl/scope/spawn_group.hpp>
#include <whorl/testing/options.hpp>
#include <whorl/testing/simulation_failure.hpp>

#include <cstdint>
#include <functional>
#include <optional>
#include <utility>

namespace whorl {
namespace detail {

/// All that decides the course of a run.
struct run_key {
  std::uint64_t seed;
  /// At which of its suspension points, counted from 1, an `interruptible` is cancelled.
  std::optional<std::uint64_t> cancellation_point{};
};

/// Calls `start` to spawn the main task, and returns once that has ended. Gives false if it never
/// came to the key's cancellation point.
bool run_simulation(const run_key& key, const testing::simulation_options& options,
                    const std::function<void(spawn_group<group>&)>& start);

}  // namespace detail

namespace testing {

/// Runs `fn()` as a task on the calling thread, with a schedule, a clock and a network that `seed`
/// decides, and gives its result or throws its exception.
///
/// Throws `simulation_failure`, once all tasks have been cancelled and have unwound, for a
/// deadlock, an operation that cannot be simulated, an unhandled error, or a run past the step
/// limit. Throws `usage_error` for a bad option, and on a worker. Threads may each run a simulation
/// at once.
template <class Fn>
  requires spawnable<Fn>
detail::spawn_result_t<Fn> simulate(std::uint64_t seed, Fn&& fn,
                                    const simulation_options& options = {}) {
  handle<detail::spawn_result_t<Fn>> main;
  detail::run_simulation({seed}, options, [&](detail::spawn_group<detail::group>& root) {
    main = root.try_spawn(std::forward<Fn>(fn));
  });
  return main.get();
}

/// The seed of the run, for a test's own random choices. Throws `usage_error` outside a simulation.
[[nodiscard]] std::uint64_t current_seed();

}  // namespace testing
}  // namespace whorl
