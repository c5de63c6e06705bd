#pragma once

#include <whorl/core/fiber.hpp>

namespace whorl::detail {

/// One sweep down the cancellation tree. Fibers are marked and claimed under their group's lock,
/// and withdrawn from when the sweep is destroyed, with no lock held. Withdrawing from a group
/// starts a sweep of its own, which leaves its claims to the outermost one on the thread: the
/// depth of the tree costs no stack.
class cancellation {
 public:
  cancellation() noexcept;
  cancellation(const cancellation&) = delete;
  cancellation& operator=(const cancellation&) = delete;
  ~cancellation();

  /// Sets bits in a fiber's slot, and keeps the claim if that earns it. Gives the bits before.
  std::uint8_t set(fiber& target, std::uint8_t bits) noexcept;

  /// Cancels a fiber that may be running on any thread.
  void mark(fiber& target) noexcept;

  /// Notes that a running fiber may be affected without knowing it.
  void alert_workers() noexcept { alert_workers_ = true; }

  /// Withdraws a claimed fiber from its wait. True if the caller must now get the fiber run.
  static bool withdraw(fiber& claimed) noexcept;

 private:
  job_list claimed_;
  cancellation* outermost_;
  bool alert_workers_ = false;
};

}  // namespace whorl::detail
