#include "base/futex.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <ctime>

namespace whorl::detail {

void futex_wait(const void* word, std::uint32_t expected, clock::time_point deadline) noexcept {
  const clock::rep end = deadline.time_since_epoch().count();
  const timespec limit{.tv_sec = end / std::nano::den, .tv_nsec = end % std::nano::den};
  // Of the two ways to wait, this one takes a time on the monotonic clock rather than a length.
  ::syscall(SYS_futex, word, FUTEX_WAIT_BITSET_PRIVATE, expected,
            deadline != clock::time_point::max() ? &limit : nullptr, nullptr,
            FUTEX_BITSET_MATCH_ANY);
}

void futex_wake(const void* word) noexcept {
  ::syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, 1);
}

}  // namespace whorl::detail
