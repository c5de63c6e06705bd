#pragma once

#include <whorl/core/failure.hpp>
#include <whorl/inspect/stall.hpp>
#include <whorl/io/backend.hpp>
#include <whorl/runtime/rejection.hpp>
#include <whorl/sched/blocking_options.hpp>

#include <cstddef>
#include <optional>
#include <variant>

namespace whorl {

/// The runtime's constructor refuses an impossible value with a `usage_error` that names the
/// option.
struct runtime_options {
  /// The limit of `workers`, and of `max_spares`.
  static constexpr std::size_t most_workers = 1024;

  /// How many threads run tasks. With one, tasks never run in parallel. Zero means the
  /// environment's `WHORL_WORKERS` or, failing that, the processors that affinity and cgroup quota
  /// allow.
  std::size_t workers = 0;

  /// Receives the failures that have no caller to reach. By default they are printed to stderr.
  error_handler on_error{};

  /// How I/O is done. The constructor throws `std::system_error` if the system refuses it.
  whorl::backend backend = backend::automatic;

  /// How many more threads may fill in for workers that are blocked or spinning. A runtime with one
  /// worker has none.
  std::size_t max_spares = 256;

  /// How many submissions from outside the runtime may be unfinished at once. By default, any
  /// number.
  std::optional<std::size_t> max_submissions{};

  /// What `submit` does beyond `max_submissions`.
  std::variant<rejection_policy, rejection_handler> when_full = rejection_policy::reject;

  /// The threads that run `blocking` calls.
  blocking_options blocking{};

  /// The reports of tasks that hold a worker.
  stall_options stalls{};
};

namespace detail {

/// Checks `options`, and fills in the number of workers. Throws as `runtime` does.
runtime_options checked_options(runtime_options options);

}  // namespace detail
}  // namespace whorl
