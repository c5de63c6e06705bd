#pragma once

#include <whorl/base/quantity.hpp>
#include <whorl/sync/queued_operation.hpp>

#include <cstddef>

namespace whorl {

/// Holds tasks back until a number of them have arrived, round after round. Any thread may use it.
/// Destroying it while tasks wait aborts with a message.
class barrier {
 public:
  class arrive_operation;

  /// Throws `usage_error` if there are no parties.
  explicit barrier(quantity parties);

  /// Waits for the other parties, and gives true to one of each round. Cancelling it throws
  /// `cancelled` and takes the arrival back, so the others wait on.
  [[nodiscard]] arrive_operation arrive_and_wait() noexcept;

  /// Leaves for good: this round and later ones need one party fewer. Throws `usage_error` if none
  /// is left.
  void arrive_and_drop();

 private:
  wait_lock lock_;
  std::size_t parties_;
  wait_queue waiters_{lock_, "a barrier"};
};

class barrier::arrive_operation final : public queued_operation<bool> {
 public:
  /// The queue's length is the number of arrivals, so it must hold no stale entry.
  static constexpr bool is_selectable = false;

  explicit arrive_operation(barrier& owner) noexcept
      : queued_operation{owner.waiters_}, owner_{&owner} {}

 private:
  friend class barrier;

  bool try_complete(wait_lock::guard& held) noexcept override;
  [[nodiscard]] bool is_ready() const noexcept override { return false; }
  outcome<bool> finish() override { return leads_; }

  barrier* owner_;
  bool leads_ = false;
};

inline barrier::arrive_operation barrier::arrive_and_wait() noexcept {
  return arrive_operation{*this};
}

}  // namespace whorl
