#pragma once

#include "io/ring_limits.hpp"

#include <liburing.h>

#include <atomic>
#include <concepts>
#include <ctime>

namespace whorl::detail {

/// An io_uring instance, set up with what the kernel has to offer. One thread may use it at a time.
class ring {
 public:
  /// Throws `std::system_error`.
  explicit ring(const ring_limits& limits);
  ring(const ring&) = delete;
  ring& operator=(const ring&) = delete;
  ~ring();

  io_uring& native() noexcept { return ring_; }

  /// An entry to fill in, or null if the queue is full.
  io_uring_sqe* try_queue() noexcept {
    has_queued_.store(true, std::memory_order_relaxed);
    return ::io_uring_get_sqe(&ring_);
  }

  /// Any thread. Whether `enter` would submit entries or bring completions to light.
  [[nodiscard]] bool needs_entering() const noexcept {
    return has_queued_.load(std::memory_order_relaxed) ||
           (peek(ring_.sq.kflags) & (IORING_SQ_TASKRUN | IORING_SQ_CQ_OVERFLOW)) != 0;
  }

  /// Any thread.
  [[nodiscard]] bool has_completions() const noexcept {
    return peek(ring_.cq.khead) != peek(ring_.cq.ktail);
  }

  /// Submits what is queued, or some of it.
  void enter() noexcept { enter(0, nullptr); }

  /// Also waits for a completion, for at most `limit` unless that is null.
  void enter_and_wait(const timespec* limit) noexcept { enter(1, limit); }

  void for_each_completion(std::invocable<const io_uring_cqe&> auto take) noexcept {
    unsigned head = 0;
    unsigned count = 0;
    io_uring_cqe* completion = nullptr;
    io_uring_for_each_cqe(&ring_, head, completion) {
      take(*completion);
      ++count;
    }
    ::io_uring_cq_advance(&ring_, count);
  }

 private:
  /// Relaxed: these are hints, which are read again, with ordering, by whoever acts on them.
  static unsigned peek(unsigned* shared) noexcept {
    return std::atomic_ref{*shared}.load(std::memory_order_relaxed);
  }

  void enter(unsigned wanted, const timespec* limit) noexcept;

  io_uring ring_{};
  unsigned enter_flags_ = IORING_ENTER_GETEVENTS | IORING_ENTER_EXT_ARG;
  std::atomic<bool> has_queued_{false};
};

}  // namespace whorl::detail
