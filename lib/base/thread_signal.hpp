#pragma once

// One word: `lowered`, `slept_on`, or `raised` plus the number of the processor that raised it. The
// waiter goes from the first to the second before it sleeps, and the raiser exchanges, so either
// the waiter does not sleep or the raiser wakes it. Both are sequentially consistent, which also
// shows the waiter all that the raiser did before.

#include <whorl/base/clock.hpp>

#include <atomic>
#include <cstdint>

namespace whorl::detail {

/// How one plain thread waits for another. It polls first if its waits have lately been short, so a
/// quick answer costs neither side a system call.
class thread_signal {
 public:
  /// Ends the present wait, or else the next. The waiter may destroy the signal at once.
  void raise() noexcept;

  /// Waits until the signal is raised, lowers it and gives true; or gives false at `deadline`.
  bool wait_until(clock::time_point deadline) noexcept;
  void wait() noexcept { wait_until(clock::time_point::max()); }

 private:
  static constexpr std::uint32_t lowered = 0;
  static constexpr std::uint32_t slept_on = 1;
  static constexpr std::uint32_t raised = 2;

  static std::uint32_t raised_here() noexcept;

  std::atomic<std::uint32_t> state_{lowered};
};

}  // namespace whorl::detail
