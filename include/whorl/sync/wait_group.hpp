#pragma once

#include <whorl/base/quantity.hpp>
#include <whorl/sync/direct_operation.hpp>

#include <cstddef>
#include <memory>

namespace whorl {

/// A count of unfinished work that tasks can wait to see at zero. It may be used again after that.
/// Any thread may use it, and the last task to resume from a wait may destroy it at once.
/// Destroying it while tasks wait aborts with a message.
class wait_group {
  struct leaver {
    void operator()(wait_group* group) const { group->done(); }
  };

 public:
  class wait_operation;

  /// Counts as one piece of work until it ends or is `reset()`.
  using ticket = std::unique_ptr<wait_group, leaver>;

  wait_group() noexcept : wait_group{0, "a wait_group"} {}

  /// Throws `usage_error` if the count would overflow.
  void add(quantity count = 1);

  /// Throws `usage_error`, and changes nothing, if the count would go below zero.
  void done(quantity count = 1);

  /// `add()` now and `done()` when the ticket ends, which no exception can skip.
  [[nodiscard]] ticket enter();

  /// The count just now.
  [[nodiscard]] std::size_t pending() const noexcept;

  /// Waits until the count is zero, if only for a moment. Cancelling it throws `cancelled`.
  [[nodiscard]] wait_operation wait() noexcept;

 private:
  friend class latch;

  wait_group(std::size_t pending, const char* name) noexcept
      : pending_{pending}, waiters_{lock_, name} {}

  mutable wait_lock lock_;
  std::size_t pending_;
  wait_queue waiters_;
};

class wait_group::wait_operation final : public detail::direct_operation<wait_operation> {
 public:
  explicit wait_operation(wait_group& group) noexcept
      : direct_operation{group.waiters_}, group_{&group} {}

 private:
  friend direct_operation;

  [[nodiscard]] bool is_ready() const noexcept override { return group_->pending_ == 0; }
  outcome<> finish() override { return {}; }

  wait_group* group_;
};

inline wait_group::wait_operation wait_group::wait() noexcept {
  return wait_operation{*this};
}

}  // namespace whorl
