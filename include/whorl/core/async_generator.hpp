#pragma once

// The body has no fiber of its own. `next()` resumes it as a callee on the consumer's fiber, and a
// `co_yield` comes back as a task's return does, but keeps the frame. So between items it waits for
// nothing, and can be destroyed.

#include <whorl/base/contract.hpp>
#include <whorl/core/owned_coroutine.hpp>
#include <whorl/core/task.hpp>
#include <whorl/core/yieldable.hpp>

#include <atomic>
#include <coroutine>
#include <cstdint>
#include <optional>
#include <system_error>
#include <type_traits>
#include <utility>

namespace whorl {

/// A coroutine that yields values on demand, and may await in between. `T` is an object type, or an
/// lvalue reference that is valid until the next item is asked for. Destroying it destroys its
/// locals; doing so during a `next()` aborts. One task may use it at a time.
template <class T>
class [[nodiscard]] async_generator {
  static_assert(std::is_object_v<T> || std::is_lvalue_reference_v<T>);

  enum class state : std::uint8_t { parked, running, ended, cancelled };

 public:
  class promise_type;
  class next_awaiter;

  /// What `next()` gives. A reference is held in a `std::reference_wrapper`.
  using item = std::optional<detail::stored_t<T>>;

  /// Runs the body, as part of the awaiting task, up to its next `co_yield`. Gives that value, or
  /// nothing once the body has ended. Throws what the body throws, and `usage_error` if the
  /// generator is running or has been moved from.
  ///
  /// Cancellation that reaches a wait in the body unwinds it. The sequence is then incomplete, so
  /// every later `next()` throws `system_error(operation_canceled)`.
  [[nodiscard]] next_awaiter next() {
    detail::expects(body_ != nullptr, "used an async_generator that has been moved from");
    return next_awaiter{*body_};
  }

 private:
  explicit async_generator(promise_type& body) noexcept : body_{&body} {}

  detail::owned_coroutine<promise_type> body_;
};

template <class T>
class async_generator<T>::promise_type : public detail::promise_base {
  struct back_to_consumer : std::suspend_always {
    void await_suspend(std::coroutine_handle<promise_type> self) const noexcept {
      detail::context.next = self.promise().caller->continuation;
    }
  };

 public:
  ~promise_type() {
    detail::invariant(state_.load(std::memory_order_relaxed) != state::running,
                      "an async_generator was destroyed while its next() was being awaited");
  }

  async_generator get_return_object() noexcept {
    own_frame();  // For its check.
    return async_generator{*this};
  }

  template <detail::yieldable_as<T> U = std::remove_cvref_t<T>>
  back_to_consumer yield_value(U&& value) {
    detail::hand_out<T, U>(*result(), value);
    return {};
  }

  void return_void() const noexcept {}
  void unhandled_exception() noexcept { result().fail(failure::current_exception()); }
  back_to_consumer final_suspend() const noexcept { return {}; }

 private:
  friend next_awaiter;

  outcome<item>& result() noexcept {
    return static_cast<detail::completion<item>*>(caller)->result;
  }

  /// Atomic only so that misuse can be told; it orders nothing.
  std::atomic<state> state_{state::parked};
};

template <class T>
class async_generator<T>::next_awaiter : public detail::native_awaiter {
 public:
  explicit next_awaiter(promise_type& body) noexcept : body_{&body} {}
  next_awaiter(next_awaiter&& unstarted) noexcept : body_{unstarted.body_} {}

  bool await_ready() {
    // A body that never waits would not notice cancellation by itself.
    if (detail::current_fiber().is_cancelled()) [[unlikely]] {
      return true;
    }
    const state before = body_->state_.load(std::memory_order_relaxed);
    detail::expects(before != state::running,
                    "an async_generator's next() was awaited from two places at once");
    if (before == state::cancelled) {
      done_.result.fail({std::errc::operation_canceled, "the generator was cancelled earlier"});
      return true;
    }
    done_.result.emplace();
    return before == state::ended;
  }

  template <class Promise>
  bool await_suspend(std::coroutine_handle<Promise> awaiting) noexcept {
    has_run_ = true;
    body_->state_.store(state::running, std::memory_order_relaxed);
    body_->caller = &done_;
    return detail::call(frame().address(), detail::frame_of(awaiting), done_);
  }

  outcome<item> await_outcome() { return std::move(settle()); }
  item await_resume() { return settle().take(); }

 private:
  auto frame() const noexcept { return std::coroutine_handle<promise_type>::from_promise(*body_); }

  outcome<item>& settle() noexcept {
    if (has_run_) {
      const state end = done_.result.is_cancellation() ? state::cancelled : state::ended;
      body_->state_.store(frame().done() ? end : state::parked, std::memory_order_relaxed);
    }
    return done_.result;
  }

  promise_type* body_;
  detail::completion<item> done_;
  bool has_run_ = false;
};

}  // namespace whorl
