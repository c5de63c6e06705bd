#pragma once

// Runs one test case both on real workers and in the simulator, under many seeds.

#include <whorl/runtime/run.hpp>
#include <whorl/testing/simulate.hpp>

#include <algorithm>
#include <cstdint>
#include <utility>

namespace whorl::test {

/// A runtime's options, or a seed. Of the options, a simulation heeds only `on_error`.
struct schedule : runtime_options {
  /// How many times to repeat something. A simulation does far fewer, and has many seeds instead.
  [[nodiscard]] int rounds(int on_workers) const {
    return seed == 0 ? on_workers : std::max(on_workers / 40, 2);
  }

  /// Zero for real workers.
  std::uint64_t seed = 0;
};

/// Has the enclosing test case simulated under 200 seeds, or as many as `WHORL_TEST_SEEDS` says.
/// Call it once in a test case.
schedule each_seed();

/// The same, after it has run with 1, 2 and 8 workers.
schedule each_schedule();

/// The seed that one of those two gave last, for the report of a failure.
inline std::uint64_t seed_under_test = 0;

using whorl::run;

template <awaitable Operand>
detail::task_result_t<Operand> run(const schedule& plan, Operand&& operand) {
  auto main = whorl::to_task(std::forward<Operand>(operand));
  if (plan.seed == 0) {
    return whorl::run(plan, std::move(main));
  }
  return testing::simulate(plan.seed, [&] { return std::move(main); }, {.on_error = plan.on_error});
}

/// For a test that needs the virtual clock, and no more than one seed.
template <awaitable Operand>
detail::task_result_t<Operand> in_virtual_time(Operand&& operand) {
  return test::run(schedule{{}, 1}, std::forward<Operand>(operand));
}

}  // namespace whorl::test
