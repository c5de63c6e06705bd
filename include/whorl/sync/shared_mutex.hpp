#pragma once

// A reader holds one share of a semaphore, and a writer all of them. Waiters are roused, not handed
// the lock, as and why a `mutex` does it. Those who are roused together are those who could hold
// the lock together, and they keep their place ahead of the waiters that they would exclude.

#include <whorl/base/contract.hpp>
#include <whorl/sync/direct_operation.hpp>
#include <whorl/sync/semaphore.hpp>

#include <cstddef>
#include <limits>
#include <optional>

namespace whorl {

/// A lock for one writer or many readers. Waiters get it in the order in which they came, and
/// neither side starves. A reader waits behind a waiting writer, so do not ask for it twice. Any
/// thread may use it. Destroying it while it is held or tasks wait aborts with a message.
class shared_mutex {
 public:
  class lock_operation;

  /// Holds the lock, in either way, until it ends or is released.
  using guard = semaphore::guard;

  shared_mutex() = default;
  ~shared_mutex() {
    detail::invariant(roused_ == 0, "destroyed what a task is waiting on: a shared_mutex");
  }

  /// Waits until nobody else holds it, and gives a `guard`. Cancelling it throws `cancelled`, and
  /// takes nothing.
  [[nodiscard]] lock_operation lock() noexcept;

  /// As `lock`, but beside other readers.
  [[nodiscard]] lock_operation lock_shared() noexcept;

  /// As `lock`, but gives nothing where that would wait.
  [[nodiscard]] std::optional<guard> try_lock() noexcept { return try_take(all_shares); }

  /// As `lock_shared`, but gives nothing where that would wait.
  [[nodiscard]] std::optional<guard> try_lock_shared() noexcept { return try_take(1); }

 private:
  static constexpr std::size_t all_shares = std::numeric_limits<std::size_t>::max();

  std::optional<guard> try_take(std::size_t count) noexcept;

  semaphore shares_{all_shares, "a shared_mutex"};
  /// The shares wanted by waiters that have left the queue to try again.
  std::size_t roused_ = 0;
};

class [[gnu::warn_unused]] shared_mutex::lock_operation final
    : public detail::direct_operation<lock_operation, guard> {
 private:
  friend class shared_mutex;
  friend direct_operation;
  friend queued_operation;

  lock_operation(shared_mutex& owner, std::size_t count) noexcept
      : direct_operation{owner.shares_.waiters_}, owner_{&owner}, count_{count} {}

  [[nodiscard]] std::size_t& available() const noexcept { return owner_->shares_.available_; }

  bool try_complete(wait_lock::guard& /*held*/) noexcept override {
    // Newcomers pass the queue only while its first is on the way, or readers would starve a
    // writer.
    const bool may_pass = queue().empty() || owner_->roused_ != 0;
    if (was_deferred()) [[unlikely]] {
      owner_->roused_ -= count_;
    }
    if (!may_pass || available() < count_) {
      return false;
    }
    available() -= count_;
    return true;
  }

  [[nodiscard]] bool is_ready() const noexcept override {
    return available() >= count_ && all_shares - owner_->roused_ >= count_;
  }
  void complete() noexcept override {
    if (defer_to_task()) {
      owner_->roused_ += count_;
    } else {
      available() -= count_;
    }
  }
  outcome<guard> finish() override { return guard{owner_->shares_, count_}; }

  shared_mutex* owner_;
  std::size_t count_;
};

inline shared_mutex::lock_operation shared_mutex::lock() noexcept {
  return {*this, all_shares};
}

inline shared_mutex::lock_operation shared_mutex::lock_shared() noexcept {
  return {*this, 1};
}

inline std::optional<shared_mutex::guard> shared_mutex::try_take(std::size_t count) noexcept {
  lock_operation request{*this, count};
  if (wait_lock::guard held{shares_.lock_}; !request.try_complete(held)) {
    return std::nullopt;
  }
  return guard{shares_, count};
}

}  // namespace whorl
