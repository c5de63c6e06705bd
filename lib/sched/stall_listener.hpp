#pragma once

#include <whorl/base/clock.hpp>
#include <whorl/core/thread_context.hpp>

namespace whorl::detail {

class stall_listener {
 public:
  /// Called on the monitor's thread, at every tick that finds `worker` stalled. It must not block.
  /// `held_for` is zero at the first tick of each stall.
  virtual void worker_stalled(const thread_context& worker, clock::duration held_for,
                              bool is_blocked) noexcept = 0;

 protected:
  ~stall_listener() = default;
};

}  // namespace whorl::detail
