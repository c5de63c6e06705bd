#pragma once

#include <whorl/core/outcome.hpp>
#include <whorl/core/waiter.hpp>

namespace whorl {

/// The base of everything that a task can wait for: locks, channels, timers, I/O, and primitives
/// of your own. Override `begin`, `withdraw`, `finish` and `describe`; fairness, cancellation and
/// the race between completing and cancelling are taken care of.
template <class T = void>
class operation : public waiter {
 public:
  outcome<T> await_outcome() {
    if (!took_effect()) [[unlikely]] {
      return failure::cancellation();
    }
    return finish();
  }

  T await_resume() { return await_outcome().take(); }

 protected:
  operation() = default;
  operation(operation&&) noexcept = default;
  ~operation() = default;

  /// Gives the result, in the task, of an operation that completed.
  virtual outcome<T> finish() = 0;
};

namespace detail {

/// Begins `wait`, and blocks this thread until it has completed.
void block_until_complete(waiter& wait);

}  // namespace detail

/// Does an operation on a thread outside any runtime, blocking until it completes. The operation
/// must need no timer or I/O. Throws what the operation throws, or `usage_error` on a worker.
template <class T>
T sync_wait(operation<T>&& wait) {
  detail::block_until_complete(wait);
  return wait.await_resume();
}

}  // namespace whorl
