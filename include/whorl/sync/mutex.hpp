#pragma once

// Handing a mutex straight to a queued task would keep it locked until that task's turn came, and
// every running task that wanted it meanwhile would queue too: a convoy that never clears. So
// unlocking only *rouses* the first waiter, and running tasks may take the mutex while that one is
// on its way. If it arrives to find the mutex taken, it goes back to the front, and the next unlock
// does hand over. A waiter thus loses at most one race, and never to another waiter.

#include <whorl/sync/queued_operation.hpp>

#include <optional>
#include <utility>

namespace whorl {

/// A lock that may be held across `co_await`. Waiters get it in the order in which they came, and
/// none starves. It is not recursive. Any thread may use it. Destroying it while it is locked or
/// tasks wait aborts with a message.
class mutex {
 public:
  class guard;
  class lock_operation;

  mutex() = default;
  ~mutex();

  /// Waits for the mutex, and gives a `guard` that holds it. Cancelling it throws `cancelled`, and
  /// takes nothing.
  [[nodiscard]] lock_operation lock() noexcept;

  /// As `lock`, but gives nothing where that would wait.
  [[nodiscard]] std::optional<guard> try_lock() noexcept;

 private:
  void unlock() noexcept {
    wait_lock::guard held{lock_};
    is_locked_ = false;
    if (!has_roused_) {
      waiters_.serve(held);
    }
  }

  wait_lock lock_;
  bool is_locked_ = false;
  /// A waiter has left the queue to try again, and nobody behind it is served until it has.
  bool has_roused_ = false;
  wait_queue waiters_{lock_, "a mutex"};
};

/// Holds a mutex until it ends. It may be moved to another task or thread.
class [[nodiscard]] mutex::guard {
 public:
  /// Holds nothing.
  guard() = default;
  guard(guard&& other) noexcept : owner_{std::exchange(other.owner_, nullptr)} {}
  guard& operator=(guard other) noexcept {
    std::swap(owner_, other.owner_);
    return *this;
  }
  ~guard() { release(); }

  /// False once it has been released or moved from.
  [[nodiscard]] bool owns_lock() const noexcept { return owner_ != nullptr; }

  /// Unlocks early, if it holds the mutex.
  void release() noexcept {
    if (owns_lock()) {
      std::exchange(owner_, nullptr)->unlock();
    }
  }

 private:
  friend class mutex;
  friend class condition_variable;

  explicit guard(mutex& owner) noexcept : owner_{&owner} {}

  mutex* owner_ = nullptr;
};

class [[gnu::warn_unused]] mutex::lock_operation final : public queued_operation<guard> {
 public:
  explicit lock_operation(mutex& owner) noexcept
      : queued_operation{owner.waiters_}, owner_{&owner} {}

  [[gnu::always_inline]] bool await_ready() noexcept {
    return enter() && begin_as(*this, owner_->lock_);
  }
  [[gnu::always_inline]] guard await_resume() {
    throw_if_cancelled();
    return guard{*owner_};
  }

 private:
  friend queued_operation;

  bool try_complete(wait_lock::guard& /*held*/) noexcept override {
    if (was_deferred()) [[unlikely]] {
      owner_->has_roused_ = false;
    }
    return !std::exchange(owner_->is_locked_, true);
  }

  [[nodiscard]] bool is_ready() const noexcept override {
    return !owner_->is_locked_ && !owner_->has_roused_;
  }
  void complete() noexcept override {
    (defer_to_task() ? owner_->has_roused_ : owner_->is_locked_) = true;
  }
  outcome<guard> finish() override { return guard{*owner_}; }

  mutex* owner_;
};

inline mutex::lock_operation mutex::lock() noexcept {
  return lock_operation{*this};
}

}  // namespace whorl
