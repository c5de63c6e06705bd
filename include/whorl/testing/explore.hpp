#pragma once

#include <whorl/testing/simulate.hpp>

#include <concepts>
#include <cstdint>
#include <functional>

namespace whorl {
namespace detail {

/// Does one run, and gives what `run_simulation` gives.
using keyed_run = std::function<bool(const run_key&)>;

template <class Fn>
keyed_run runs_of(const Fn& fn, const testing::simulation_options& options) {
  return [&fn, &options](const run_key& key) {
    handle<spawn_result_t<const Fn&>> main;
    const bool came_to_point =
        run_simulation(key, options, [&](spawn_group<group>& root) { main = root.try_spawn(fn); });
    main.get();
    return came_to_point;
  };
}

void explore_seeds(std::uint64_t runs, const testing::simulation_options& options,
                   const keyed_run& run);

}  // namespace detail

namespace testing {

/// Simulates a copy of `fn` with each of the seeds from 1 to `runs`. At the first run that fails or
/// throws, it throws a `simulation_failure` that says how to replay it: if the environment variable
/// `WHORL_SEED` is set, only that run is done.
///
/// Throws `std::invalid_argument` for a bad `WHORL_SEED`, and `usage_error` for no runs, for a bad
/// option, and on a worker.
template <class Fn>
  requires spawnable<const Fn&>
void explore(std::uint64_t runs, const Fn& fn, const simulation_options& options = {}) {
  detail::explore_seeds(runs, options, detail::runs_of(fn, options));
}

}  // namespace testing
}  // namespace whorl
