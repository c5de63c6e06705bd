#include "io/disk_thread.hpp"

#include <algorithm>
#include <thread>

namespace whorl::detail {

semaphore& disk_thread_permits() {
  // Never destroyed, since tasks may still hold permits when the process exits.
  static auto* const permits = new semaphore{std::max(6U, std::thread::hardware_concurrency())};
  return *permits;
}

}  // namespace whorl::detail
