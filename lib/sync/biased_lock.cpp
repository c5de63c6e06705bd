#include <whorl/sync/biased_lock.hpp>

#include <whorl/core/thread_context.hpp>

#include "base/heavy_fence.hpp"

#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>

namespace whorl::detail {
namespace {

constexpr std::uint8_t most_doublings = 6;
constexpr std::uint8_t doublings_for_a_fence = 2;

/// A worker that has waited for another's tight loop needs to show only that it is in one too.
constexpr std::uint32_t fought_over_streak = 16;

constexpr std::uint8_t fresh_rivalry = 32;

/// A holder that comes back for the lock this soon is in a tight loop.
constexpr std::chrono::nanoseconds tight_loop{100};

// Each look at the lock costs its holder a cache miss.
constexpr std::chrono::nanoseconds first_pause{400};
constexpr std::chrono::nanoseconds later_pause{1000};
constexpr int most_looks = 12;
constexpr int looks_for_departure = 6;

void spin_for(std::chrono::nanoseconds length) noexcept {
  const auto until = std::chrono::steady_clock::now() + length;
  while (std::chrono::steady_clock::now() < until) {
    cpu_relax();
  }
}

/// Tells threads apart, well enough for a hint.
std::uint32_t mark_of_this_thread() noexcept {
  return static_cast<std::uint32_t>(reinterpret_cast<std::uintptr_t>(&context) / cache_line);
}

}  // namespace

void biased_lock::lock_shared() noexcept {
  if (keyholder_.load(std::memory_order_relaxed) == this_thread_) [[unlikely]] {
    keyholder_.store(nobody, std::memory_order_relaxed);
    unlock(entrance::last_visit);
    take_over(false);
  } else if (const bool has_shared = shared_.try_lock();
             !has_shared || is_let_ || last_user_ != mark_of_this_thread()) {
    take_over(has_shared);
  } else if (lengthen_streak() == (rivalry_ != 0 ? fought_over_streak : first_streak) << doublings_)
      [[unlikely]] {
    move_in();
  }
}

void biased_lock::take_over(bool has_shared) noexcept {
  bool met_tight_loop = false;
  if (!has_shared) {
    met_tight_loop = wait_while_busy(false);
    shared_.lock();
  }
  bool needed_fence = false;
  if (is_let_) {
    met_tight_loop |= tenant_.load(std::memory_order_relaxed) != nobody && wait_while_busy(true);
    needed_fence = evict();
  }
  if (needed_fence) {
    doublings_ = std::min<std::uint8_t>(doublings_ + doublings_for_a_fence, most_doublings);
  } else if (met_tight_loop && doublings_ != 0) {
    --doublings_;
  }
  if (met_tight_loop) {
    rivalry_ = fresh_rivalry;
  } else if (rivalry_ != 0) {
    --rivalry_;
  }
  last_user_ = mark_of_this_thread();
  streak_.store(0, std::memory_order_relaxed);
}

// Two threads that take turns in tight loops pay a cache miss or two for every section. It is
// several times faster for each to let the other do some thousands in a row. True if there was such
// a loop. The wait ends early if the holder moves in or out.
bool biased_lock::wait_while_busy(bool as_tenant) noexcept {
  std::uint32_t seen = streak_.load(std::memory_order_relaxed);
  for (int look = 0; look < most_looks; ++look) {
    const std::chrono::nanoseconds pause = look == 0 ? first_pause : later_pause;
    spin_for(pause);
    const std::uint32_t before = std::exchange(seen, streak_.load(std::memory_order_relaxed));
    if (seen - (seen < before ? 0 : before) < pause / tight_loop) {
      return look != 0;
    }
    if ((tenant_.load(std::memory_order_relaxed) != nobody) != as_tenant) {
      break;
    }
  }
  return true;
}

// True if that took a heavy fence.
bool biased_lock::evict() noexcept {
  is_let_ = false;
  tenant_.store(nobody);
  for (int look = 0; look < looks_for_departure; ++look) {
    // Acquire, here and below: see `unlock`.
    if (tenant_is_.load(std::memory_order_acquire) == place::gone) {
      return false;
    }
    spin_for(tight_loop);
  }
  heavy_fence_at_any_cost();
  while (tenant_is_.load(std::memory_order_acquire) == place::inside) {
    std::this_thread::yield();
  }
  return true;
}

void biased_lock::move_in() noexcept {
  static constinit std::atomic<std::uint64_t> numbered{0};
  // Acquire: the last tenant has cleared `keyholder_`.
  if (tenant_is_.load(std::memory_order_acquire) != place::gone || context.hooks == nullptr ||
      !has_heavy_fence()) {
    return;
  }
  if (this_thread_ == unnumbered) {
    this_thread_ = static_cast<thread_number>(std::min<std::uint64_t>(++numbered, unnumbered));
  }
  if (this_thread_ != unnumbered) {
    is_let_ = true;
    keyholder_.store(this_thread_, std::memory_order_relaxed);
    tenant_is_.store(place::outside, std::memory_order_relaxed);
    tenant_.store(this_thread_, std::memory_order_relaxed);
  }
}

}  // namespace whorl::detail
