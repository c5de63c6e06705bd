#include "base/futex.hpp"

#include "base/timespec.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace whorl::detail {

void futex_wait(const void* word, std::uint32_t expected, clock::time_point deadline) noexcept {
  const timespec limit = to_timespec(deadline.time_since_epoch());
  // Of the two ways to wait, this one takes a time on the monotonic clock rather than a length.
  // Even the end of time is passed, since a signal then ends the call in place of restarting it.
  // ThreadSanitizer, which does not know this call, puts the handler off until it has returned.
  ::syscall(SYS_futex, word, FUTEX_WAIT_BITSET_PRIVATE, expected, &limit, nullptr,
            FUTEX_BITSET_MATCH_ANY);
}

void futex_wake(const void* word) noexcept {
  ::syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, 1);
}

}  // namespace whorl::detail
