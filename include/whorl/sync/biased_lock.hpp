#pragma once

// A spin lock that costs no atomic read-modify-write while one worker alone uses it, which is
// usual: tasks that pass messages are kept on one core.
//
// A worker that takes `shared_` thousands of times in a row becomes the *tenant*. It then enters by
// raising `tenant_inside_` and checking that it still is the tenant. Any other thread takes
// `shared_` and evicts it: it clears `tenant_`, and waits for the flag to be down. Each side stores
// and then loads, so one of them must see the other, given a fence between the two steps. The
// evictor's `heavy_fence` supplies both fences. That is dear, so each eviction doubles the streak
// needed next time, and evictions stay a small part of the time spent in the lock.
//
// An evicted tenant may still raise and lower the flag once, at any later time, before it notices.
// So there is no new tenant until the old one has been seen to take `shared_`.

#include <whorl/base/spin_lock.hpp>

#include <atomic>
#include <cstdint>
#include <limits>

namespace whorl::detail {

/// As with `spin_lock`, unlocking is a single store, so the next holder may destroy the lock.
class biased_lock {
 public:
  /// How the lock was taken, which `unlock` must be told.
  enum class entrance : bool { shared, tenant };

  [[nodiscard, gnu::always_inline]] entrance lock() noexcept {
    const thread_number self = this_thread_;
    if (tenant_.load(std::memory_order_relaxed) == self) {
      tenant_inside_.store(true, std::memory_order_relaxed);
      std::atomic_signal_fence(std::memory_order_seq_cst);
      // Acquire: the section stays after the check. Nobody else has been in since the last one.
      if (tenant_.load(std::memory_order_acquire) == self) [[likely]] {
        return entrance::tenant;
      }
      unlock(entrance::tenant);
    }
    lock_shared();
    return entrance::shared;
  }

  [[gnu::always_inline]] void unlock(entrance used) noexcept {
    if (used == entrance::tenant) {
      // Release: an evictor that sees the flag down sees all that the tenant did.
      tenant_inside_.store(false, std::memory_order_release);
    } else {
      shared_.unlock();
    }
  }

  /// How many times in a row a worker must first take the lock to become its tenant.
  static constexpr std::uint32_t first_streak = 4096;

 private:
  /// Never reused. Only workers are numbered.
  using thread_number = std::uint32_t;
  static constexpr thread_number nobody = 0;
  static constexpr thread_number unnumbered = std::numeric_limits<thread_number>::max();

  void lock_shared() noexcept;
  void wait_for_shared() noexcept;
  void evict() noexcept;
  void move_in() noexcept;

  [[gnu::visibility("default")]] static inline constinit thread_local thread_number this_thread_ =
      unnumbered;

  std::atomic<thread_number> tenant_{nobody};
  std::atomic<bool> tenant_inside_{false};
  spin_lock shared_;

  // `shared_` guards these; `streak_` is also read without it, as a hint.
  std::uint8_t evictions_ = 0;
  /// Who may still touch `tenant_inside_`.
  thread_number keyholder_ = nobody;
  std::atomic<std::uint32_t> streak_{0};
  const void* last_user_ = nullptr;
};

}  // namespace whorl::detail
