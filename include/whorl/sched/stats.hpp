#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace whorl {

/// What a worker has done since its runtime started, and what it has in hand. Tasks are what
/// `submit`, `block_on` and `spawn` make; the children of `when_all` and its like are not counted.
struct worker_stats {
  /// Tasks that were spawned on this worker.
  std::uint64_t tasks_started = 0;
  /// A task may finish on another worker than it started on.
  std::uint64_t tasks_finished = 0;
  /// Tasks that are ready, and wait for their turn.
  std::uint64_t tasks_queued = 0;
  /// How often it has taken work from another worker.
  std::uint64_t steals = 0;
  /// How often it has gone to sleep for want of work.
  std::uint64_t sleeps = 0;
  /// Requests that its driver has not completed.
  std::uint64_t io_in_flight = 0;
};

/// The figures are read one by one while the runtime runs, so they add up only when it is quiet.
struct runtime_stats {
  /// One for each worker, and none for spares.
  std::vector<worker_stats> workers;
  /// The sum over workers and spares, with the tasks that none of them has picked up yet.
  worker_stats total;
  /// Tasks that have started and not finished.
  std::uint64_t tasks_live = 0;
  std::size_t spare_threads = 0;
  std::size_t blocking_threads = 0;
  /// Blocking calls that wait for a thread.
  std::size_t blocking_queued = 0;
  /// Submissions that were turned away, or left to the caller or the rejection handler.
  std::uint64_t rejections = 0;
};

}  // namespace whorl
