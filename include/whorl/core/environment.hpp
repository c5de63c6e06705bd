#pragma once

#include <whorl/base/clock.hpp>
#include <whorl/core/failure.hpp>
#include <whorl/core/priority.hpp>

#include <string_view>
#include <vector>

namespace whorl::detail {

class blocking_pool;
class fiber;
class timer;
struct job;
struct local_binding;

/// Where a fiber belongs. Any thread may call these.
class dispatcher {
 public:
  /// Queues a fiber whose wait is over. It never runs the fiber inline.
  virtual void make_ready(fiber& woken) noexcept = 0;

  /// Queues a fiber that has not run yet.
  virtual void launch(fiber& spawned) noexcept { make_ready(spawned); }

  /// Takes a failure that has no caller to reach.
  virtual void report(failure orphan) noexcept = 0;

  /// Where blocking calls run. If null, they run on the caller's thread.
  virtual blocking_pool* blocking_threads() noexcept { return nullptr; }

  /// Each priority has a dispatcher of its own, so that queueing a fiber need not ask for it.
  [[nodiscard]] virtual priority level() const noexcept { return priority::normal; }
  virtual dispatcher& at(priority /*level*/) noexcept { return *this; }

  /// For a task dump: adds the jobs that are queued, except in fork deques. They stay queued.
  virtual void list_queued(std::vector<job*>& /*jobs*/) {}

  /// Tells a simulation that a task wanted `what`, which it cannot do.
  virtual void refuse(std::string_view /*what*/) noexcept {}

 protected:
  ~dispatcher() = default;
};

/// All that a child inherits. A fork copies one pointer to it; whatever changes it for a stretch of
/// code makes a copy and runs that code in an `enclosure`.
struct environment {
  dispatcher* home = nullptr;
  /// That of the timeout that will end first; null if there is none.
  timer* limit = nullptr;
  /// The innermost value of any `task_local`.
  const local_binding* locals = nullptr;
};

/// That of the running task; null on a thread that runs none.
const environment* current_environment() noexcept;

/// Gives a failure that no caller will see to the running task's runtime. Ignores cancellation.
void report_unclaimed(failure orphan) noexcept;

/// For a task in a simulation that is about to reach outside it, for "a child process" or the like.
/// Fails the run, and gives the failure to pass on meanwhile.
failure cannot_simulate(std::string_view what);

}  // namespace whorl::detail
