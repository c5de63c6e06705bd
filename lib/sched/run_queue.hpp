#pragma once

// A worker's first-in first-out queue: a ring that only its owner adds to, and that the owner and
// thieves take from by moving `head_` with a compare-and-swap. A thief copies jobs out before it
// moves the head, and holds `resize_` while it does, so the owner can free a buffer at once.

#include <whorl/base/spin_lock.hpp>
#include <whorl/core/job.hpp>

#include <atomic>
#include <cstddef>
#include <span>
#include <vector>

namespace whorl::detail {

class run_queue {
 public:
  static constexpr std::size_t default_capacity = 256;
  /// A ring up to this size is kept for as long as its worker is busy.
  static constexpr std::size_t large_capacity = 16384;

  /// `capacity` is a power of two. Unless `is_shared`, nobody steals and popping is cheaper.
  explicit run_queue(bool is_shared, std::size_t capacity = default_capacity)
      : slots_(capacity), mask_{capacity - 1}, is_shared_{is_shared} {}

  /// Owner only. False if there is no memory to grow.
  [[nodiscard]] bool push(job& ready) noexcept {
    const std::size_t tail = tail_.load(std::memory_order_relaxed);
    // Acquire: a thief has read the slots that it took before they are written again.
    if (tail - head_.load(std::memory_order_acquire) > mask_ && !resize(2 * capacity())) {
      return false;
    }
    // Release: a task dump that finds the slot written again sees that the head has passed it.
    slot(tail).store(&ready, std::memory_order_release);
    // Release: a thief that sees the new tail sees the job.
    tail_.store(tail + 1, std::memory_order_release);
    return true;
  }

  /// Owner only. Null if the queue is empty.
  job* pop() noexcept {
    std::size_t head = head_.load(std::memory_order_relaxed);
    while (head != tail_.load(std::memory_order_relaxed)) {
      if (!is_shared_) {
        head_.store(head + 1, std::memory_order_release);  // For `taken`.
      } else if (!head_.compare_exchange_weak(head, head + 1)) {
        continue;
      }
      return slot(head).load(std::memory_order_relaxed);
    }
    return nullptr;
  }

  /// Any thread. Takes the oldest jobs, at most as many as fit in `loot`, and gives those.
  std::span<job*> steal(std::span<job*> loot) noexcept;

  /// Any thread, for a task dump. Adds the jobs, which stay queued.
  void list(std::vector<job*>& jobs);

  /// Owner only. Gives back the memory of a burst, if the queue is empty.
  void shrink() noexcept;

  /// Owner only. Gives back most of a large ring that is mostly empty.
  void trim() noexcept {
    if (capacity() > large_capacity && size() <= capacity() / 8) [[unlikely]] {
      resize(capacity() / 4);
    }
  }

  /// Owner only.
  [[nodiscard]] std::size_t capacity() const noexcept { return mask_ + 1; }

  /// A hint, except that the owner never sees too few.
  [[nodiscard]] std::size_t size() const noexcept {
    const std::size_t head = taken();
    return tail_.load(std::memory_order_acquire) - head;
  }

  /// How many jobs have ever left the queue. Acquire: a later look at the tail is not behind it.
  [[nodiscard]] std::size_t taken() const noexcept { return head_.load(std::memory_order_acquire); }

 private:
  std::atomic<job*>& slot(std::size_t position) noexcept { return slots_[position & mask_]; }
  bool resize(std::size_t wanted) noexcept;

  alignas(cache_line) std::atomic<std::size_t> head_{0};
  std::atomic<std::size_t> tail_{0};
  std::vector<std::atomic<job*>> slots_;
  std::size_t mask_;
  bool is_shared_;
  spin_lock resize_;
};

}  // namespace whorl::detail
