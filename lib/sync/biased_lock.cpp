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

/// A holder that comes back for the lock this soon is in a tight loop.
constexpr std::chrono::nanoseconds tight_loop{100};

// Each look at the lock costs its holder a cache miss.
constexpr std::chrono::nanoseconds first_pause{400};
constexpr std::chrono::nanoseconds later_pause{1000};
constexpr int most_looks = 12;

void spin_for(std::chrono::nanoseconds length) noexcept {
  const auto until = std::chrono::steady_clock::now() + length;
  while (std::chrono::steady_clock::now() < until) {
    cpu_relax();
  }
}

}  // namespace

void biased_lock::lock_shared() noexcept {
  if (!shared_.try_lock()) [[unlikely]] {
    wait_for_shared();
  }
  if (tenant_.load(std::memory_order_relaxed) != nobody) [[unlikely]] {
    evict();
  }
  std::uint32_t streak = streak_.load(std::memory_order_relaxed) + 1;
  if (last_user_ != &context) {
    last_user_ = &context;
    streak = 0;
    if (keyholder_ == this_thread_) {
      keyholder_ = nobody;
    }
  } else if (streak == first_streak << evictions_) [[unlikely]] {
    move_in();
  }
  streak_.store(streak, std::memory_order_relaxed);
}

// Two threads that take turns in tight loops pay a cache miss or two for every section. It is
// several times faster for each to let the other do a few hundred in a row.
void biased_lock::wait_for_shared() noexcept {
  std::uint32_t seen = streak_.load(std::memory_order_relaxed);
  for (int look = 0; look < most_looks; ++look) {
    const std::chrono::nanoseconds pause = look == 0 ? first_pause : later_pause;
    spin_for(pause);
    const std::uint32_t before = std::exchange(seen, streak_.load(std::memory_order_relaxed));
    if (seen - (seen < before ? 0 : before) < pause / tight_loop) {
      break;
    }
  }
  shared_.lock();
}

void biased_lock::evict() noexcept {
  tenant_.store(nobody);
  evictions_ = std::min<std::uint8_t>(evictions_ + 1, most_doublings);
  heavy_fence_at_any_cost();
  while (tenant_inside_.load(std::memory_order_acquire)) {
    std::this_thread::yield();
  }
}

void biased_lock::move_in() noexcept {
  static constinit std::atomic<std::uint64_t> numbered{0};
  if (keyholder_ != nobody || context.hooks == nullptr || !has_heavy_fence()) {
    return;
  }
  if (this_thread_ == unnumbered) {
    this_thread_ = static_cast<thread_number>(std::min<std::uint64_t>(++numbered, unnumbered));
  }
  if (this_thread_ != unnumbered) {
    keyholder_ = this_thread_;
    tenant_.store(this_thread_, std::memory_order_relaxed);
  }
}

}  // namespace whorl::detail
