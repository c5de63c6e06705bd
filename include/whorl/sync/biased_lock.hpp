#pragma once

// A spin lock that costs no atomic read-modify-write while one worker alone uses it, which is
// usual: tasks that pass messages are kept on one core.
//
// A worker that takes `shared_` many times in a row becomes the *tenant*. It then enters by saying
// that it is inside, and checking that it still is the tenant. Any other thread takes `shared_` and
// evicts it: it clears `tenant_`, and waits until the tenant is not inside. Each side stores and
// then loads, so one of them must see the other, given a fence between the two steps. The evictor's
// `heavy_fence` supplies both fences. That is dear, so each such eviction lengthens the streak
// needed next time, and evictions stay a small part of the time spent in the lock.
//
// An evicted tenant may still step in and out once, at any later time, before it notices. It then
// says that it is gone, and only after that can there be a new tenant. One in a tight loop is gone
// within nanoseconds, which spares its evictor the fence. So two workers that both hammer the lock
// take turns at being its tenant, for some microseconds each. While they do, a tenant also moves
// out by itself when its task has to wait.

#include <whorl/base/spin_lock.hpp>

#include <atomic>
#include <cstdint>
#include <limits>

namespace whorl::detail {

/// As with `spin_lock`, unlocking is a single store, so the next holder may destroy the lock.
class biased_lock {
 public:
  /// How the lock is held, which `unlock` must be told.
  enum class entrance : std::uint8_t { last_visit, tenant, shared };

  [[nodiscard, gnu::always_inline]] entrance lock() noexcept {
    const thread_number self = this_thread_;
    if (tenant_.load(std::memory_order_relaxed) == self) {
      tenant_is_.store(place::inside, std::memory_order_relaxed);
      std::atomic_signal_fence(std::memory_order_seq_cst);
      // Acquire: the section stays after the check. Nobody else has been in since the last one.
      if (tenant_.load(std::memory_order_acquire) == self) [[likely]] {
        lengthen_streak();
        return entrance::tenant;
      }
      unlock(entrance::tenant);
    }
    lock_shared();
    return entrance::shared;
  }

  /// For a holder that will not be back soon: a tenant that has rivals moves out.
  [[gnu::always_inline]] void make_way(entrance& used) noexcept {
    if (used == entrance::tenant && rivalry_ != 0) [[unlikely]] {
      tenant_.store(nobody, std::memory_order_relaxed);
      keyholder_.store(nobody, std::memory_order_relaxed);
      used = entrance::last_visit;
    }
  }

  [[gnu::always_inline]] void unlock(entrance used) noexcept {
    if (used != entrance::shared) {
      // Release: an evictor that sees this sees all that the tenant did.
      tenant_is_.store(used == entrance::tenant ? place::outside : place::gone,
                       std::memory_order_release);
    } else {
      shared_.unlock();
    }
  }

  /// How many times in a row a worker must first take the lock to become its tenant.
  static constexpr std::uint32_t first_streak = 4096;

 private:
  enum class place : std::uint8_t { gone, outside, inside };

  /// Never reused. Only workers are numbered.
  using thread_number = std::uint32_t;
  static constexpr thread_number nobody = 0;
  static constexpr thread_number unnumbered = std::numeric_limits<thread_number>::max();

  [[gnu::always_inline]] std::uint32_t lengthen_streak() noexcept {
    const std::uint32_t longer = streak_.load(std::memory_order_relaxed) + 1;
    streak_.store(longer, std::memory_order_relaxed);
    return longer;
  }

  void lock_shared() noexcept;
  void take_over(bool has_shared) noexcept;
  bool wait_while_busy(bool as_tenant) noexcept;
  bool evict() noexcept;
  void move_in() noexcept;

  [[gnu::visibility("default")]] static inline constinit thread_local thread_number this_thread_ =
      unnumbered;

  std::atomic<thread_number> tenant_{nobody};
  /// Who may still touch `tenant_is_`. Only that thread clears it, just before it is gone.
  std::atomic<thread_number> keyholder_{nobody};
  std::atomic<place> tenant_is_{place::gone};
  spin_lock shared_;

  /// Somebody has moved in, and has not been evicted. `shared_` guards it.
  bool is_let_ = false;

  // The rest belongs to whoever holds the lock, and decides only when to move in and out.
  std::uint8_t doublings_ = 0;
  /// Set when a thread has had to wait for another's tight loop. It runs down with each take-over.
  std::uint8_t rivalry_ = 0;
  /// Sections since the last take-over. Waiters read it too.
  std::atomic<std::uint32_t> streak_{0};
  std::uint32_t last_user_ = 0;
};

}  // namespace whorl::detail
