#pragma once

// A fiber is one chain of awaiting coroutines: what the scheduler queues and what cancellation
// aims at. All suspending, waking and cancelling goes through its wait slot, one atomic byte:
//
//   cancelled  Sticky.
//   attached   `waiting_on_` names a waiter whose `withdraw()` a canceller may call.
//   parked     The fiber has suspended. Whoever clears this bit must get it run.
//   claimed    A canceller is calling `withdraw()`. The fiber cannot resume until that is over, so
//              the waiter stays alive.
//   woken      The waiter has completed, but the fiber was claimed or not yet parked.
//
// A wait ends when it is woken, parked and not claimed. Whichever of the waker, the fiber and the
// canceller brings that about resets the slot and takes the fiber. Every change is an
// acquire-release operation on the slot, so the taker sees all that the other two wrote.
//
// The cancellation tree is made of the same slots: a fiber that awaits a `group` has it attached,
// and withdrawing from a group cancels its members. A forked fiber is *linked* into that tree only
// when it must be, which is when it parks or meets the attention flag. A canceller raises that flag
// on the *runner* of a fiber that is not waiting, and on every worker if it may have missed a fork.

#include <whorl/base/frugal_atomic.hpp>
#include <whorl/base/intrusive_list.hpp>
#include <whorl/core/job.hpp>
#include <whorl/core/thread_context.hpp>

#include <atomic>
#include <coroutine>
#include <cstdint>

namespace whorl {
class waiter;
}

namespace whorl::detail {

class cancellation;
class group;

class fiber : public list_node, public job {
 public:
  /// What a fiber is to its group's owner, as a task dump sees it.
  enum class role : std::uint8_t {
    forked,    ///< One of several that the owner awaits.
    enclosed,  ///< The owner's own work, in other surroundings.
    spawned,   ///< A task of its own, and a `spawned_base`.
  };

  fiber(group& parent, step first, role part = role::forked) noexcept
      : job{first}, role_{part}, parent_{&parent} {}
  fiber(const fiber&) = delete;
  fiber& operator=(const fiber&) = delete;

  [[nodiscard]] group& parent() const noexcept { return *parent_; }
  [[nodiscard]] bool is_cancelled() const noexcept { return (slot_.load() & cancelled) != 0; }

  /// Acquire: a fiber that another thread has linked also sees its own place in the list.
  [[nodiscard]] bool is_linked() const noexcept { return linked_.load(std::memory_order_acquire); }

  /// The frame of the innermost coroutine, while the fiber is suspended.
  [[nodiscard]] void* resume_point() const noexcept { return resume_point_; }
  void resume_at(void* frame) noexcept { resume_point_ = frame; }

  /// Takes the next step, from a run loop. The fiber may be gone when this returns.
  void run() noexcept;

  /// Resumes the innermost coroutine, and then whatever awaited it, until the fiber suspends or
  /// ends.
  void resume() noexcept;

  /// Resumes the fiber as a nested call. True if the fiber ended there; its group has not
  /// been told. False if it suspended, and is no longer the caller's to touch.
  bool run_inline() noexcept {
    context.current = this;
    std::coroutine_handle<>::from_address(resume_point_).resume();
    return context.next == thread_context::end_of_fiber;
  }

  /// Suspends on a waiter that has begun. False if that has completed already.
  bool park(waiter& wait) noexcept;

  /// Ends the wait. True if the caller must now get the fiber run.
  [[nodiscard]] bool signal() noexcept;

  /// Ends the wait, and queues the fiber if it has parked.
  void wake() noexcept;

  /// Cancels the fiber and everything below it. Any thread may call this.
  void cancel() noexcept;

  /// Joins the cancellation tree, with all ancestors that have not, and takes on their state.
  void link() noexcept;

 private:
  friend class group;
  friend class whorl::waiter;
  friend class cancellation;
  friend class simulation_root;
  friend class observer;
  friend struct anatomy;

  static constexpr std::uint8_t cancelled = 1;
  static constexpr std::uint8_t attached = 2;
  static constexpr std::uint8_t parked = 4;
  static constexpr std::uint8_t claimed = 8;
  static constexpr std::uint8_t woken = 16;

  struct transition {
    transition(std::uint8_t from, std::uint8_t set, std::uint8_t clear) noexcept;

    std::uint8_t before;
    std::uint8_t after;
    bool took_claim;
    bool took_fiber;
  };

  // Relaxed: the slot publishes it. Atomic, since two threads may attach the same group at once.
  void set_waiter(waiter& wait) noexcept {
    std::atomic_ref{waiting_on_}.store(&wait, std::memory_order_relaxed);
  }
  waiter& get_waiter() noexcept {
    return *std::atomic_ref{waiting_on_}.load(std::memory_order_relaxed);
  }

  void take_step() noexcept;

  /// Makes this thread the one that a canceller alerts. A look at `is_cancelled()` must follow.
  void note_runner() noexcept;

  /// The one place where the slot changes.
  transition change(std::uint8_t set, std::uint8_t clear = 0) noexcept;

  // These come first so that one store sets them and `job::next_step`.
  frugal_atomic<std::uint8_t> slot_{0};
  std::atomic<bool> linked_{false};
  role role_;
  std::atomic<worker_number> runner_{worker_number::unknown};
  group* parent_;
  // These two are set only while they are needed.
  void* resume_point_;
  waiter* waiting_on_;
};

}  // namespace whorl::detail
