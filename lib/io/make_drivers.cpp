#include "io/make_drivers.hpp"

#include <whorl/base/unique_fd.hpp>

#include <poll.h>
#include <sys/eventfd.h>

#include <algorithm>

namespace whorl::detail {
namespace {

/// Sleeps and wakes, and does no I/O.
class sleeping_driver final : public driver {
 public:
  void poll() noexcept override {}

  void wait(clock::time_point deadline) noexcept override {
    const auto left = std::max(deadline - clock::now(), clock::duration::zero()).count();
    const timespec limit{.tv_sec = left / std::nano::den, .tv_nsec = left % std::nano::den};
    pollfd watched{.fd = wake_.get(), .events = POLLIN, .revents = 0};
    if (eventfd_t count = 0; ::ppoll(&watched, 1, &limit, nullptr) > 0) {
      ::eventfd_read(wake_.get(), &count);
    }
  }

  void interrupt() noexcept override { ::eventfd_write(wake_.get(), 1); }

 private:
  unique_fd wake_ = checked_fd(::eventfd(0, EFD_CLOEXEC), "eventfd");
};

}  // namespace

std::vector<std::unique_ptr<driver>> make_drivers(std::size_t count) {
  std::vector<std::unique_ptr<driver>> drivers(count);
  std::ranges::generate(drivers, [] { return std::make_unique<sleeping_driver>(); });
  return drivers;
}

}  // namespace whorl::detail
