#pragma once

#include <whorl/core/failure.hpp>
#include <whorl/sched/blocking_options.hpp>

#include <cstddef>

namespace whorl {

struct runtime_options {
  /// How many threads run tasks. With one, tasks never run in parallel. Zero means the
  /// environment's `WHORL_WORKERS` or, failing that, the processors that affinity and cgroup quota
  /// allow.
  std::size_t workers = 0;

  /// Receives the failures that have no caller to reach. By default they are printed to stderr.
  error_handler on_error{};

  blocking_options blocking{};
};

}  // namespace whorl
