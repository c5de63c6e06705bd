#include <whorl/sched/fork_deque.hpp>

#include "base/heavy_fence.hpp"

#include <limits>
#include <mutex>
#include <new>
#include <vector>

namespace whorl::detail {
namespace {

constexpr std::int64_t always_push_slowly = std::numeric_limits<std::int64_t>::min();
constexpr std::int64_t always_pop_slowly = std::numeric_limits<std::int64_t>::max();

}  // namespace

struct fork_deque::buffer {
  explicit buffer(std::size_t capacity) : slots(capacity) {}

  [[nodiscard]] job* at(index position) const noexcept {
    return slots[static_cast<std::size_t>(position) & (slots.size() - 1)].load(
        std::memory_order_relaxed);
  }

  std::vector<std::atomic<job*>> slots;
  /// A thief may still be reading an outgrown buffer, so all are kept: less than twice the memory.
  std::unique_ptr<buffer> outgrown;
};

fork_deque::fork_deque(observer& owner, thieves audience, std::size_t capacity)
    : owner_{&owner}, audience_{audience} {
  adopt(std::make_unique<buffer>(capacity));
  settle();
}

fork_deque::~fork_deque() = default;

void fork_deque::adopt(std::unique_ptr<buffer> larger) noexcept {
  slots_ = larger->slots.data();
  mask_ = std::ssize(larger->slots) - 1;
  for (index i = top_.load(); i < bottom_.load(std::memory_order_relaxed); ++i) {
    slots_[i & mask_].store(newest_->at(i), std::memory_order_relaxed);
  }
  larger->outgrown = std::move(newest_);
  newest_ = std::move(larger);
  // Release: a thief that sees the new buffer sees the jobs copied into it.
  buffer_.store(newest_.get(), std::memory_order_release);
}

bool fork_deque::grow() noexcept {
  try {
    adopt(std::make_unique<buffer>(2 * newest_->slots.size()));
    return true;
  } catch (const std::bad_alloc&) {
    return false;
  }
}

// Ends a slow path: publishes if thieves have nothing, and sets the limits. True if it published.
bool fork_deque::settle() noexcept {
  const bool is_shared = audience_ == thieves::some;
  const index bottom = bottom_.load(std::memory_order_relaxed);
  const bool publishes = is_shared && !has_public() && split_.load() < bottom;
  if (publishes) {
    // Release: a thief that sees the new split also sees the slots below it.
    split_.store(bottom, std::memory_order_release);
  }
  // Where the kernel has no such fence, every pop takes the lock instead.
  pop_floor_.store(has_heavy_fence() || !is_shared ? split_.load() : always_pop_slowly,
                   std::memory_order_relaxed);
  // Sequentially consistent: this stores the limit and then looks at the top, and the thief of the
  // last job moves the top and then stores the limit, so its request is never lost.
  push_limit_.store(top_.load() + mask_ + 1);
  if (is_shared && !has_public()) {
    push_limit_.store(always_push_slowly, std::memory_order_relaxed);
  }
  return publishes;
}

job* fork_deque::publish_and_steal() noexcept {
  const index split = split_.load();
  if (!has_public() && split < bottom_.load(std::memory_order_relaxed)) {
    pop_floor_.store(always_pop_slowly, std::memory_order_relaxed);
    split_.store(split + 1, std::memory_order_release);
  }
  return steal();
}

job* fork_deque::take_oldest() noexcept {
  const std::lock_guard lock{slow_path_};
  return publish_and_steal();
}

void fork_deque::push_slowly(std::span<job* const> jobs) noexcept {
  std::unique_lock lock{slow_path_};
  const index bottom = bottom_.load(std::memory_order_relaxed);
  while (bottom + std::ssize(jobs) > top_.load() + mask_ + 1) {
    if (job* const oldest = grow() ? nullptr : publish_and_steal()) {
      owner_->fork_evicted(*oldest);
    }
  }
  append(bottom, jobs);
  if (settle()) {
    lock.unlock();
    owner_->forks_published();
  }
}

bool fork_deque::take_back_slowly() noexcept {
  std::unique_lock lock{slow_path_};
  const index youngest = bottom_.load(std::memory_order_relaxed);
  const bool taken = youngest >= split_.load() || take_back_public(youngest);
  if (settle()) {
    lock.unlock();
    owner_->forks_published();
  }
  return taken;
}

// The pop of Chase and Lev. Sequentially consistent: this lowers the split and then reads the top,
// and a thief reads them in the other order, so both go for one job only if it is the last.
bool fork_deque::take_back_public(index youngest) noexcept {
  split_.store(youngest);
  index top = top_.load();
  if (top < youngest) {
    return true;
  }
  const bool won = top == youngest && top_.compare_exchange_strong(top, top + 1);
  split_.store(youngest + 1, std::memory_order_release);
  bottom_.store(youngest + 1, std::memory_order_release);
  return won;
}

job* fork_deque::steal() noexcept {
  for (index top = top_.load(); top < split_.load();) {
    job* const oldest = buffer_.load(std::memory_order_acquire)->at(top);
    if (top_.compare_exchange_strong(top, top + 1)) {
      if (!has_public()) {
        push_limit_.store(always_push_slowly);
        pop_floor_.store(always_pop_slowly, std::memory_order_relaxed);
      }
      return oldest;
    }
  }
  return nullptr;
}

void fork_deque::list(std::vector<job*>& jobs) const {
  for (index i = top_.load(); i < bottom_.load(std::memory_order_relaxed); ++i) {
    jobs.push_back(newest_->at(i));
  }
}

bool fork_deque::publish_for_owner() noexcept {
  if (bottom_.load(std::memory_order_relaxed) <= split_.load()) {
    return false;
  }
  const std::lock_guard lock{slow_path_};
  // The floor stays up until the owner's next slow path.
  pop_floor_.store(always_pop_slowly);
  if (has_heavy_fence() && !heavy_fence()) {
    return false;
  }
  const index bottom = bottom_.load(std::memory_order_acquire);
  if (bottom <= split_.load()) {
    return false;
  }
  split_.store(bottom, std::memory_order_release);
  return true;
}

}  // namespace whorl::detail
