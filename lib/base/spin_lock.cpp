#include <whorl/base/spin_lock.hpp>

#include "base/forked_child.hpp"

#include <thread>

namespace whorl::detail {

void spin_lock::lock_contended() noexcept {
  // Backing off lets the holder do several sections in a row while it has the cache line.
  constexpr int longest_pause = 256;
  for (int pause = 4; held_.load(std::memory_order_relaxed) || !try_lock();) {
    if (pause > longest_pause) {
      refuse_forked_child();
      std::this_thread::yield();  // The holder has probably lost its core.
      continue;
    }
    for (int i = 0; i < pause; ++i) {
      cpu_relax();
    }
    pause *= 2;
  }
}

}  // namespace whorl::detail
