#pragma once

// A group is a set of fibers that their owner waits for: a join, a scope, a timeout. To the owner
// it is one more waiter, which completes when the last member has left and is withdrawn from by
// cancelling the members.
//
// Opening a group and finishing its members inline takes plain stores only. The lock, the list
// and the count are touched once a member has been stolen, has suspended or has been linked.

#include <whorl/base/frugal_atomic.hpp>
#include <whorl/base/intrusive_list.hpp>
#include <whorl/base/spin_lock.hpp>
#include <whorl/core/environment.hpp>
#include <whorl/core/failure.hpp>
#include <whorl/core/waiter.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace whorl::detail {

class group : public waiter {
 public:
  /// Cancels all members, present and future. Any thread may call this while the group lives.
  void cancel() noexcept;

  [[nodiscard]] bool is_cancelled() const noexcept { return cancelled_.load(); }
  [[nodiscard]] const environment& inherited() const noexcept { return *inherited_; }

  /// Null for the root of a runtime.
  [[nodiscard]] fiber* owner() const noexcept { return fiber_; }

  /// Runs a member whose next step was `start`.
  virtual void start(fiber& member) noexcept;

  /// Takes the result of a member that has ended, and calls `leave`.
  virtual void member_ended(fiber& member) noexcept = 0;

 protected:
  group() = default;
  group(group&& /*unstarted*/) noexcept : group{} {}
  ~group() = default;

  /// Readies the group for `shares` members, or for members that account for that many.
  void open(std::size_t shares, const environment& inherited) noexcept {
    inherited_ = &inherited;
    pending_.store(shares, std::memory_order_relaxed);  // Published along with the first member.
  }
  void open(std::size_t shares) noexcept { open(shares, fiber_->parent().inherited()); }

  /// Must come before the group has members, if `admit` is to be called.
  void allow_admission() noexcept { admits_ = true; }

  /// Makes room for one more member. False if the last one has left already.
  [[nodiscard]] bool admit() noexcept;

  /// Called by the owner when it cannot finish inline, before it parks. `quiet_shares` are those of
  /// members that have ended and need no more care; `ended`, if not null, is one that does.
  void give_up_inline(std::size_t quiet_shares, fiber* ended) noexcept;

  /// Takes a member out of the cancellation tree; after that it may be freed.
  void unlink(fiber& member) noexcept {
    if (member.is_linked()) {
      unlink_slowly(member);
    }
  }

  /// Gives up the shares of an unlinked member. The last share completes the group, so the caller
  /// must not touch the group again.
  void leave(std::size_t shares = 1) noexcept;

  /// Gives up one share, for a caller that is not a member and may be on any thread.
  void leave_from_anywhere() noexcept;

  /// Called instead of waking the owner, in a group that has none.
  virtual void emptied() noexcept {}

  /// Keeps the first failure and cancels the members; reports the later ones. Ignores cancellation.
  void fail(failure why) noexcept;

  /// Once all members have left: the first failure or, if there was none, cancellation.
  failure& first_failure() noexcept { return first_failure_; }

  bool withdraw() noexcept override;

 private:
  friend class fiber;
  friend class simulation_root;
  friend struct anatomy;

  group* as_group() noexcept final;

  /// Puts the group in its owner's wait slot; true if the owner had better be linked next.
  bool attach_locked(cancellation& sweep) noexcept;
  /// The owner, if that was the last share and the owner must now be woken.
  fiber* release(std::size_t shares) noexcept;
  void unlink_slowly(fiber& member) noexcept;

  /// A member that comes from a queue may stay unlinked if cancelling would find the group.
  [[nodiscard]] bool member_must_link() const noexcept {
    return !attached_.load() || is_cancelled();
  }

  const environment* inherited_;  // Set by `open`.
  frugal_atomic<std::size_t> pending_{0};
  failure first_failure_ = failure::cancellation();

  // The lock guards these, and `first_failure_`; the flags are also read without it.
  intrusive_list<fiber> linked_;
  std::uint32_t linked_count_ = 0;
  spin_lock lock_;
  /// Some thread has put the group in its owner's slot and linked the owner, or is about to.
  std::atomic<bool> attached_{false};
  frugal_atomic<bool> cancelled_{false};

  bool admits_ = false;
};

}  // namespace whorl::detail
