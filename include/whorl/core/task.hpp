#pragma once

#include <whorl/base/contract.hpp>
#include <whorl/core/cancelled.hpp>
#include <whorl/core/promise.hpp>

#include <coroutine>
#include <cstdint>
#include <type_traits>
#include <utility>

namespace whorl {
namespace detail {

/// Owns a coroutine that has not started. One that has started frees itself.
class unstarted_frame {
 public:
  unstarted_frame() = default;
  explicit unstarted_frame(void* frame) noexcept : frame_{frame} {}
  unstarted_frame(unstarted_frame&& other) noexcept : frame_{other.release()} {}
  unstarted_frame& operator=(unstarted_frame other) noexcept {
    std::swap(frame_, other.frame_);
    return *this;
  }
  ~unstarted_frame() {
    if (frame_ != nullptr) [[unlikely]] {
      std::coroutine_handle<>::from_address(frame_).destroy();
    }
  }

  [[nodiscard]] void* get() const noexcept { return frame_; }
  void* release() noexcept { return std::exchange(frame_, nullptr); }

  /// Gives the frame up to be run, with its result going to `caller`.
  void* start(return_address& caller) noexcept {
    promise_base::of(frame_).caller = &caller;
    return release();
  }

 private:
  void* frame_ = nullptr;
};

/// Runs `callee` on the fiber of the suspended coroutine `awaiting`, whose return address is
/// `caller`. False if the callee has already come back, so that `awaiting` may carry on.
[[gnu::always_inline]] inline bool call(void* callee, void* awaiting,
                                        return_address& caller) noexcept {
  const auto continuation = reinterpret_cast<std::uintptr_t>(awaiting);
  caller.continuation = continuation;
  if (context.needs_attention() && context.attend()) [[unlikely]] {
    context.current->resume_at(callee);
    context.step_aside(*context.current);
    return true;
  }
  std::coroutine_handle<>::from_address(callee).resume();
  // Another thread may be running `awaiting` by now, so only the context is safe to read.
  return context.next != continuation;
}

template <class T>
class task_awaiter : public native_awaiter {
 public:
  explicit task_awaiter(unstarted_frame callee) noexcept : callee_{std::move(callee)} {}
  task_awaiter(task_awaiter&& unstarted) noexcept : callee_{std::move(unstarted.callee_)} {}

  bool await_ready() const noexcept { return false; }

  template <class Promise>
  bool await_suspend(std::coroutine_handle<Promise> awaiting) noexcept {
    return call(callee_.start(done_), frame_of(awaiting), done_);
  }

  outcome<T> await_outcome() { return std::move(done_.result); }
  T await_resume() { return done_.result.take(); }

 private:
  unstarted_frame callee_;
  completion<T> done_;
};

}  // namespace detail

/// A coroutine that gives a `T`. It starts when it is awaited, runs as part of the awaiting task,
/// and is empty afterwards. Awaiting it throws what it throws, or `usage_error` if it is empty.
template <class T = void>
class [[nodiscard("a task does nothing until you co_await it"), gnu::warn_unused]] task {
  static_assert(!std::is_rvalue_reference_v<T>, "A task cannot give an rvalue reference.");

 public:
  using value_type = T;

  struct promise_type : detail::value_promise<T> {
    task get_return_object() noexcept { return task{this->own_frame()}; }
  };

  /// An empty task.
  task() = default;
  task(task&&) noexcept = default;
  task& operator=(task&&) noexcept = default;
  task(const task&) = delete;  // A task runs once: pass it with std::move.

  /// False if the task is empty.
  explicit operator bool() const& noexcept { return frame_.get() != nullptr; }
  explicit operator bool() const&& = delete;  // To test its result, co_await the task.

  detail::task_awaiter<T> operator co_await() { return detail::task_awaiter<T>{take_frame(*this)}; }

 protected:
  explicit task(void* frame) noexcept : frame_{frame} {}

 private:
  friend detail::unstarted_frame take_frame(task& from) {
    detail::expects(static_cast<bool>(from),
                    "awaited an empty task: it was default-constructed, moved from or awaited "
                    "before");
    return std::move(from.frame_);
  }

  friend const void* peek_frame(const task& of) noexcept { return of.frame_.get(); }

  detail::unstarted_frame frame_;
};

}  // namespace whorl
