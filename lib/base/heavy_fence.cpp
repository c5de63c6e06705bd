#include "base/heavy_fence.hpp"

#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <chrono>
#include <thread>

namespace whorl::detail {
namespace {

bool membarrier(int command) noexcept {
  return ::syscall(SYS_membarrier, command, 0, 0) == 0;
}

}  // namespace

bool has_heavy_fence() noexcept {
  static const bool registered = membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED);
  return registered;
}

bool heavy_fence() noexcept {
  return membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED);
}

void heavy_fence_at_any_cost() noexcept {
  if (!heavy_fence()) {
    // The process has been forbidden the call since it began. Time does the same, only slowly: no
    // core keeps a store to itself for this long.
    std::this_thread::sleep_for(std::chrono::milliseconds{10});
  }
}

}  // namespace whorl::detail
