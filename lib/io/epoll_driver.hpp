#pragma once

#include "io/kernel_driver.hpp"

namespace whorl::detail {

/// The driver for systems that refuse io_uring: every request goes to the readiness set.
class epoll_driver final : public kernel_driver {
 public:
  [[nodiscard]] std::unique_ptr<driver> make_sibling() const override;
  [[nodiscard]] bool does_files() const noexcept override { return false; }
  [[nodiscard]] bool does_sends() const noexcept override { return false; }

 private:
  [[nodiscard]] bool may_have_news() const noexcept override { return in_flight() != 0; }
  [[nodiscard]] bool has_just_asked() const noexcept override;
  void exchange(clock::time_point deadline) noexcept override;

  /// A hint, so relaxed.
  std::atomic<clock::time_point> last_asked_{};
};

}  // namespace whorl::detail
