#pragma once

#include <whorl/base/clock.hpp>
#include <whorl/inspect/task_chain.hpp>

#include <chrono>
#include <cstddef>
#include <functional>
#include <string>

namespace whorl {

/// A task has held a worker, without awaiting, for longer than `stall_options::threshold`.
struct stall {
  /// The task is not interrupted to get this, so it may be in a coroutine that the first of these
  /// has called. Empty where the kernel refuses `process_vm_readv`.
  task_chain task;
  /// So far: the task is reported while it still holds the worker.
  clock::duration held_for{};
  /// Whether the thread sleeps in the kernel, as opposed to computing.
  bool is_blocked = false;
  /// How many others the rate limit has kept back since the last report.
  std::size_t unreported = 0;
};

/// The line that the default handler prints.
[[nodiscard]] std::string to_string(const stall& report);

/// When and how a runtime reports a task that holds a worker.
struct stall_options {
  /// Must be positive. `clock::duration::max()` switches the reports off.
  clock::duration threshold = std::chrono::seconds{1};

  /// The least time between two reports. No stall is reported twice.
  clock::duration min_interval = std::chrono::seconds{10};

  /// By default, prints to stderr. It is called on a thread of its own, for one report at a time,
  /// and may call `dump_tasks`, but must not destroy the runtime. What it throws goes to the
  /// runtime's error handler.
  std::function<void(const stall&)> on_stall{};
};

}  // namespace whorl
