#pragma once

#include <whorl/base/frugal_atomic.hpp>

#include <atomic>
#include <cstddef>

namespace whorl::detail {

/// What to align data to so that two cores do not fight over it. Never for what lives in a frame.
inline constexpr std::size_t cache_line = 64;

/// Tells the core that this thread is spinning.
inline void cpu_relax() noexcept {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("isb");
#endif
}

/// A one-byte lock for sections of a few instructions. Unlocking is a single store, so the next
/// holder may destroy the lock at once.
class spin_lock {
 public:
  void lock() noexcept {
    if (!try_lock()) [[unlikely]] {
      lock_contended();
    }
  }
  bool try_lock() noexcept { return !held_.exchange(true); }
  void unlock() noexcept { held_.store(false, std::memory_order_release); }

 private:
  void lock_contended() noexcept;

  frugal_atomic<bool> held_{false};
};

}  // namespace whorl::detail
