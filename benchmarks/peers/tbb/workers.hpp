#pragma once

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>

#include "bench.hpp"

/// Runs `work` on as many threads as were asked for, the calling one among them.
bench::report with_workers(bench::request request, auto work) {
  const tbb::global_control limit{tbb::global_control::max_allowed_parallelism, request.workers};
  return tbb::task_arena{static_cast<int>(request.workers)}.execute(work);
}
