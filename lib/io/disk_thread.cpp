#include "io/disk_thread.hpp"

#include <whorl/base/clock.hpp>

#include <algorithm>
#include <thread>

namespace whorl::detail {

semaphore& disk_thread_permits() {
  if (is_simulated()) {
    // A run must depend neither on other threads nor on the machine. It does one call at a time.
    thread_local semaphore of_simulation{1};
    return of_simulation;
  }
  // Never destroyed, since tasks may still hold permits when the process exits.
  static auto* const permits = new semaphore{std::max(6U, std::thread::hardware_concurrency())};
  return *permits;
}

}  // namespace whorl::detail
