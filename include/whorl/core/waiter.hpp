#pragma once

#include <whorl/core/fiber.hpp>
#include <whorl/core/thread_context.hpp>

#include <coroutine>
#include <string_view>

namespace whorl {
namespace detail {

/// A base that marks an awaiter as whorl's own: it follows the rules of `thread_context`, and has
/// `await_outcome()`, which is `await_resume()` without the throw.
struct native_awaiter {};

/// A base that marks a promise as whorl's own: its coroutine runs on a fiber.
struct native_promise {};

template <class Promise>
void* frame_of(std::coroutine_handle<Promise> awaiting) noexcept {
  static_assert(std::is_base_of_v<native_promise, Promise>,
                "Only a whorl::task can await this. From elsewhere, hand a task to "
                "runtime::submit or runtime::block_on.");
  return awaiting.address();
}

class blocked_thread;
class simulation_root;
class transfer;
struct anatomy;

}  // namespace detail

/// The wait protocol, as the source of an event sees it. Derive from `operation<T>`, which adds
/// the result. A waiter may be moved only before it is awaited, and is awaited once.
class waiter : public detail::native_awaiter {
 public:
  waiter(const waiter&) = delete;
  waiter& operator=(const waiter&) = delete;

  /// Completes a wait whose `begin()` gave false. Any thread may call this, once, and may do so
  /// even before `begin()` returns. It never resumes the task inline, but another thread may:
  /// afterwards touch neither the waiter nor anything that the task could destroy.
  void wake() noexcept { fiber_->wake(); }

  /// As `wake()`, but when the task's turn comes `begin()` is called again, even if the task has
  /// been cancelled meanwhile. It suits a source that will not hold anything for a queued task.
  void wake_to_retry() noexcept {
    fiber_->next_step = detail::job::step::begin_wait;
    wake();
  }

  /// What the task waits on, for task dumps: "a channel". Any thread may call it during the wait.
  [[nodiscard]] virtual std::string_view describe() const noexcept = 0;

  bool await_ready() noexcept { return enter() && begin(); }

  template <class Promise>
  bool await_suspend(std::coroutine_handle<Promise> awaiting) noexcept {
    return suspend(detail::frame_of(awaiting));
  }

 protected:
  waiter() = default;
  waiter(waiter&& /*unstarted*/) noexcept {}
  ~waiter() = default;

  /// Does the operation now and gives true, or arranges for `wake()` to be called and gives false.
  /// It is not called for a task that is already cancelled.
  virtual bool begin() noexcept = 0;

  /// Called from any thread when the task is cancelled, at most once for each `begin()` that gave
  /// false; it may race with `wake()`.
  /// Gives true if the operation has been undone and `wake()` will never be called; false if
  /// `wake()` has been or will be called.
  virtual bool withdraw() noexcept = 0;

  /// False if the operation never began, or was withdrawn.
  [[nodiscard]] bool took_effect() const noexcept { return fiber_ != nullptr; }

  /// The first half of `await_ready()`. If it gives true, `begin()` must follow.
  bool enter() noexcept {
    if (detail::context.needs_attention()) [[unlikely]] {
      return false;
    }
    begin_by_hand();
    return true;
  }

  /// Makes this the running fiber's wait, even if that fiber is cancelled.
  detail::fiber& begin_by_hand() noexcept { return *(fiber_ = detail::context.current); }

  /// Parks a fiber that has not been launched, and that no other thread knows of yet, on this wait.
  /// It stays out of the cancellation tree, so until it is woken only its handle can cancel it.
  void hold_back(detail::fiber& unlaunched) noexcept {
    fiber_ = &unlaunched;
    unlaunched.set_waiter(*this);
    unlaunched.slot_.store(detail::fiber::attached | detail::fiber::parked,
                           std::memory_order_relaxed);
  }

 private:
  friend class detail::fiber;
  friend class detail::group;
  friend class detail::cancellation;
  friend class detail::blocked_thread;
  friend class detail::simulation_root;
  friend class detail::transfer;
  friend struct detail::anatomy;

  virtual detail::group* as_group() noexcept { return nullptr; }

  // These two give true if the fiber has suspended.
  bool suspend(void* frame) noexcept;
  bool begin_and_park(detail::fiber& running) noexcept;

  detail::fiber* fiber_ = nullptr;
};

}  // namespace whorl
