#pragma once

#include <cstddef>

namespace whorl::detail {

/// What tests take away from a scheduler, so that its rare paths become common.
struct scheduler_limits {
  /// The jobs that a worker's queues and deque hold before they grow. A power of two.
  std::size_t queue_capacity = 256;
  /// The monitor would hide a lost wake-up.
  bool has_monitor = true;
  /// Its successor would hide a stand-in that is lost without need.
  bool replaces_stand_in = true;
};

/// For the runtimes that this thread makes.
inline constinit thread_local scheduler_limits limits_for_new_schedulers;

}  // namespace whorl::detail
