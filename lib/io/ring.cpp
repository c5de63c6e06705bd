#include "io/ring.hpp"

#include <whorl/base/contract.hpp>

#include <fmt/format.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <system_error>

namespace whorl::detail {
namespace {

// From Linux 6.15, which liburing 2.3 does not know.
constexpr unsigned feature_no_iowait = 1U << 17U;
constexpr unsigned enter_no_iowait = 1U << 7U;

constexpr unsigned required_features =
    IORING_FEAT_NODROP | IORING_FEAT_RW_CUR_POS | IORING_FEAT_FAST_POLL | IORING_FEAT_EXT_ARG;

/// For file I/O that cannot be done inline. The kernel's own limit is four a processor.
constexpr unsigned most_kernel_threads = 4;

int set_up_ring(io_uring& made, const ring_limits& limits, unsigned flags) noexcept {
  io_uring_params parameters{};
  parameters.flags = flags | IORING_SETUP_CQSIZE;
  parameters.cq_entries = limits.completions;
  return -::io_uring_queue_init_params(limits.submissions, &made, &parameters);
}

}  // namespace

ring::ring(const ring_limits& limits) {
  // Not SINGLE_ISSUER or DEFER_TASKRUN: the monitor must be able to stand in for the owner.
  int error =
      limits.cooperative_task_work
          ? set_up_ring(ring_, limits, IORING_SETUP_COOP_TASKRUN | IORING_SETUP_TASKRUN_FLAG)
          : EINVAL;
  if (error == EINVAL) {
    error = set_up_ring(ring_, limits, 0);
  }
  if (error != 0) {
    throw std::system_error{error, std::generic_category(), "io_uring_setup"};
  }

  // A sandbox may allow the set-up and refuse the calls that follow, so both are tried here.
  std::array<unsigned, 2> threads{most_kernel_threads, most_kernel_threads};
  const char* refused = nullptr;
  if ((ring_.features & required_features) != required_features) {
    refused = "io_uring lacks features of Linux 5.15";
    error = EOPNOTSUPP;
  } else if (::syscall(__NR_io_uring_enter, ring_.ring_fd, 0, 0, 0, nullptr, 0) < 0) {
    refused = "io_uring_enter";
    error = errno;
  } else if (error = -::io_uring_register_iowq_max_workers(&ring_, threads.data()); error != 0) {
    refused = "io_uring_register";
  }
  if (refused != nullptr) {
    ::io_uring_queue_exit(&ring_);
    throw std::system_error{error, std::generic_category(), refused};
  }

  if (limits.waits_without_iowait && (ring_.features & feature_no_iowait) != 0) {
    enter_flags_ |= enter_no_iowait;
  }
}

ring::~ring() {
  ::io_uring_queue_exit(&ring_);
}

// liburing 2.3 has no way to pass flags of one's own, so this makes the call itself.
void ring::enter(unsigned wanted, const timespec* limit) noexcept {
  // Release: the kernel sees the entries that the tail covers.
  ring_.sq.sqe_head = ring_.sq.sqe_tail;
  std::atomic_ref{*ring_.sq.ktail}.store(ring_.sq.sqe_tail, std::memory_order_release);

  static_assert(sizeof(timespec) == sizeof(__kernel_timespec));
  io_uring_getevents_arg arguments{};
  arguments.ts = reinterpret_cast<std::uintptr_t>(limit);
  if (::syscall(__NR_io_uring_enter, ring_.ring_fd, ::io_uring_sq_ready(&ring_), wanted,
                enter_flags_, &arguments, sizeof arguments) < 0) {
    const int error = errno;
    invariant(error != EBADR, "the kernel ran out of memory, and lost the result of some I/O");
    // After these the entries are still queued, and go with the next call.
    if (error != EINTR && error != ETIME && error != EAGAIN && error != EBUSY && error != ENOMEM) {
      abort_with(fmt::format("io_uring_enter failed: {}", std::generic_category().message(error)));
    }
  }
  has_queued_.store(::io_uring_sq_ready(&ring_) != 0, std::memory_order_relaxed);
}

}  // namespace whorl::detail
