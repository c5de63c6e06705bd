#pragma once

#include <whorl/core/fiber.hpp>

#include <optional>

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

  /// Notes that a fiber running on any worker may be affected without knowing it.
  void alert_workers() noexcept { to_alert_ = worker_number::unknown; }

  /// Withdraws a claimed fiber from its wait. True if the caller must now get the fiber run.
  static bool withdraw(fiber& claimed) noexcept;

 private:
  void alert(worker_number runner) noexcept;

  job_list claimed_;
  cancellation* outermost_;
  /// Whose attention to raise at the end; if that is unknown, every worker's.
  std::optional<worker_number> to_alert_;
};

}  // namespace whorl::detail
