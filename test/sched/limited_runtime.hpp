#pragma once

#include <whorl/runtime/runtime.hpp>

#include "sched/scheduler_limits.hpp"

namespace whorl::test {

inline runtime limited_runtime(const runtime_options& options, detail::scheduler_limits limits) {
  struct restorer {
    ~restorer() { detail::limits_for_new_schedulers = {}; }
  } const afterwards;
  detail::limits_for_new_schedulers = limits;
  return runtime{options};
}

/// A runtime that does not make up for a stand-in that a long task has taken up.
inline runtime with_one_stand_in(const runtime_options& options) {
  return limited_runtime(options, {.replaces_stand_in = false});
}

}  // namespace whorl::test
