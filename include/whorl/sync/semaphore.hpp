#pragma once

#include <whorl/base/quantity.hpp>
#include <whorl/sync/direct_operation.hpp>

#include <cstddef>
#include <optional>
#include <utility>

namespace whorl {

/// A fixed number of permits, lent in the order in which they were asked for: small requests do
/// not overtake a large one. Any thread may use it. Destroying it while permits are out or tasks
/// wait aborts with a message.
class semaphore {
 public:
  class guard;
  class acquire_operation;

  explicit semaphore(quantity permits) noexcept : semaphore{permits, "a semaphore"} {}
  ~semaphore();

  /// Waits for `count` permits, and gives a `guard` that holds them. Throws `usage_error` if the
  /// semaphore has fewer in all. Cancelling it throws `cancelled`, and takes none.
  [[nodiscard]] acquire_operation acquire(quantity count = 1);

  /// As `acquire`, but gives nothing where that would wait.
  [[nodiscard]] std::optional<guard> try_acquire(quantity count = 1);

  /// How many permits nobody holds just now.
  [[nodiscard]] std::size_t available() const noexcept;

 private:
  friend class rate_limiter;
  friend class shared_mutex;

  semaphore(std::size_t permits, const char* name) noexcept
      : total_{permits}, available_{permits}, waiters_{lock_, name} {}

  [[noreturn]] void refuse_excess(std::size_t count) const;

  void give_back(std::size_t count) noexcept {
    wait_lock::guard held{lock_};
    available_ += count;
    waiters_.serve(held);
  }

  mutable wait_lock lock_;
  std::size_t total_;
  std::size_t available_;
  wait_queue waiters_;
};

/// Holds permits until it ends. It may be moved to another task or thread.
class [[nodiscard]] semaphore::guard {
 public:
  /// Holds nothing.
  guard() = default;
  guard(guard&& other) noexcept : owner_{other.owner_}, count_{std::exchange(other.count_, 0)} {}
  guard& operator=(guard other) noexcept {
    std::swap(owner_, other.owner_);
    std::swap(count_, other.count_);
    return *this;
  }
  ~guard() { release(); }

  /// How many permits it holds.
  [[nodiscard]] std::size_t count() const noexcept { return count_; }

  /// Gives back early whatever it holds.
  void release() noexcept {
    if (count_ != 0) {
      owner_->give_back(std::exchange(count_, 0));
    }
  }

 private:
  friend class semaphore;
  friend class shared_mutex;

  guard(semaphore& owner, std::size_t count) noexcept : owner_{&owner}, count_{count} {}

  semaphore* owner_ = nullptr;
  std::size_t count_ = 0;
};

class [[gnu::warn_unused]] semaphore::acquire_operation final
    : public detail::direct_operation<acquire_operation, guard> {
 private:
  friend class semaphore;
  friend direct_operation;

  acquire_operation(semaphore& owner, std::size_t count) noexcept
      : direct_operation{owner.waiters_}, owner_{&owner}, count_{count} {}

  [[nodiscard]] bool is_ready() const noexcept override { return owner_->available_ >= count_; }
  void complete() noexcept override { owner_->available_ -= count_; }
  outcome<guard> finish() override { return guard{*owner_, count_}; }

  semaphore* owner_;
  std::size_t count_;
};

inline semaphore::acquire_operation semaphore::acquire(quantity count) {
  if (count > total_) [[unlikely]] {
    refuse_excess(count);
  }
  return {*this, count};
}

}  // namespace whorl
