#include "io/epoll_driver.hpp"

#include "base/timespec.hpp"

#include <poll.h>

namespace whorl::detail {

std::unique_ptr<driver> epoll_driver::make_sibling() const {
  return std::make_unique<epoll_driver>();
}

// Tasks make their own sends here, so a worker's budget lasts for only a few messages.
bool epoll_driver::has_just_asked() const noexcept {
  constexpr std::chrono::microseconds patience{200};
  return clock::now() < last_asked_.load(std::memory_order_relaxed) + patience;
}

void epoll_driver::exchange(clock::time_point deadline) noexcept {
  last_asked_.store(clock::now(), std::memory_order_relaxed);
  if (deadline == at_once || deadline == clock::time_point::max()) {
    watched_.collect(deadline != at_once);
    return;
  }
  // epoll_wait counts in milliseconds, and sandboxes that refuse io_uring may lack epoll_pwait2.
  const timespec limit = time_until(deadline);
  pollfd events{.fd = watched_.fd(), .events = POLLIN, .revents = 0};
  if (::ppoll(&events, 1, &limit, nullptr) > 0) {
    watched_.collect(false);
  }
}

}  // namespace whorl::detail
