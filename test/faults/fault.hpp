#pragma once

// The faults that this program can inject into itself. It replaces operator new and stands in for
// functions of the C library and of liburing, so the library under test has no hooks for any of it.

#include <array>
#include <atomic>
#include <cerrno>
#include <cstddef>
#include <cstdint>

namespace whorl::test {

/// Calls that fail for a common reason.
enum class calls : std::uint8_t {
  allocating,
  allocating_much,
  mapping,
  starting,
  opening,
  opening_pidfd,
  sending,
  writing,
  watching,
  waiting,
  moving_bytes,
  setting_up_ring,
  submitting,
  submitting_entries,
  picking_buffer,
};

struct fault {
  enum class verdict : bool { may_fail, must_recover };

  const char* name;
  calls victims;
  /// Zero if the call is not failed, but does less than it was asked to.
  int error;
  verdict wanted = verdict::may_fail;

  [[nodiscard]] bool needs_ring() const noexcept { return victims >= calls::setting_up_ring; }
};

constexpr auto unnoticed = fault::verdict::must_recover;

constexpr fault no_memory{"no memory", calls::allocating, ENOMEM};
constexpr fault no_large_block{"no memory for a large block", calls::allocating_much, ENOMEM};
constexpr fault no_pages{"no pages to map", calls::mapping, ENOMEM};
constexpr fault no_thread{"no thread or process", calls::starting, EAGAIN};
constexpr fault no_descriptor{"no descriptor", calls::opening, EMFILE};
constexpr fault no_pidfd{"no pidfd", calls::opening_pidfd, ENOSYS, unnoticed};
constexpr fault no_buffers{"no socket buffers", calls::sending, ENOBUFS};
constexpr fault no_space{"no space on the disk", calls::writing, ENOSPC};
constexpr fault no_watches{"no epoll watches", calls::watching, ENOSPC};
constexpr fault interrupted{"an interrupted call", calls::waiting, EINTR, unnoticed};
constexpr fault short_transfer{"a short read or write", calls::moving_bytes, 0, unnoticed};
constexpr fault ring_forbidden{"ring set-up: EPERM", calls::setting_up_ring, EPERM, unnoticed};
constexpr fault ring_unknown{"ring set-up: ENOSYS", calls::setting_up_ring, ENOSYS, unnoticed};
constexpr fault ring_invalid{"ring set-up: EINVAL", calls::setting_up_ring, EINVAL, unnoticed};
constexpr fault ring_too_large{"ring set-up: ENOMEM", calls::setting_up_ring, ENOMEM, unnoticed};
constexpr fault submit_again{"submit: EAGAIN", calls::submitting, EAGAIN, unnoticed};
constexpr fault submit_busy{"submit: EBUSY", calls::submitting, EBUSY, unnoticed};
constexpr fault submit_interrupted{"submit: EINTR", calls::submitting, EINTR, unnoticed};
constexpr fault short_submit{"a short submit", calls::submitting_entries, 0, unnoticed};
constexpr fault no_receive_block{"no provided buffer", calls::picking_buffer, ENOBUFS, unnoticed};

/// Which calls to fail, and what came of it. The counts are relaxed, as they order nothing.
struct injection {
  fault kind;
  /// Counted from one, over all threads.
  std::size_t first;
  std::size_t in_a_row;

  std::atomic<std::size_t> seen{0};
  std::atomic<std::size_t> fired{0};
  /// Where it first fired.
  std::array<void*, 16> stack{};
  int stack_depth = 0;
};

/// While this lives, the faults happen.
class injecting {
 public:
  explicit injecting(injection& plan) noexcept;
  injecting(const injecting&) = delete;
  injecting& operator=(const injecting&) = delete;
  ~injecting();
};

/// Counts a call of this family, and gives the fault that it must suffer, or null.
const fault* strike(calls family) noexcept;

/// Blocks from operator new that have not been deleted.
std::ptrdiff_t live_blocks() noexcept;

/// Descriptors that were not close-on-exec when they were closed.
std::ptrdiff_t inheritable_descriptors() noexcept;

/// Threads that have been started and not joined.
std::ptrdiff_t live_threads() noexcept;

}  // namespace whorl::test
