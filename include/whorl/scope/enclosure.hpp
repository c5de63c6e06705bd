#pragma once

#include <whorl/core/group.hpp>
#include <whorl/core/task.hpp>
#include <whorl/scope/branch.hpp>

#include <coroutine>
#include <string_view>
#include <utility>

namespace whorl::detail {

/// Runs one task as a child, so that it can be cancelled apart from its parent, or be given other
/// surroundings. Timeouts, shields and scopes are built on it. Make it in a coroutine, and await
/// `run` there, once.
class enclosure : public group {
 public:
  template <class T>
  class run_awaiter;

  /// `name` is a literal, for task dumps.
  explicit enclosure(std::string_view name) noexcept
      : surroundings{begin_by_hand().parent().inherited()}, name_{name} {
    open(1, surroundings);
  }

  /// Gives the child's `outcome`. The child starts even if the awaiting task is cancelled. Throws
  /// `usage_error` if it is empty.
  template <class T>
  run_awaiter<T> run(task<T> child) {
    return run_awaiter<T>{*this, take_frame(child)};
  }

  /// Whether the enclosure has been cancelled while the awaiting task has not.
  [[nodiscard]] bool is_cancelled_from_within() const noexcept {
    return is_cancelled() && !owner()->is_cancelled();
  }

  [[nodiscard]] std::string_view describe() const noexcept override { return name_; }

  /// What the child inherits. Change it before `run`.
  environment surroundings;

 protected:
  void member_ended(fiber& member) noexcept override;

  /// Whether the enclosure is complete as soon as its child is.
  [[nodiscard]] virtual bool ends_with_child() const noexcept { return true; }

 private:
  /// True if the enclosure is complete.
  bool run_child(fiber& child) noexcept;

  // Unused: an enclosure is not awaited like other waiters, which do not begin when cancelled.
  bool begin() noexcept override { return false; }

  std::string_view name_;
};

template <class T>
class enclosure::run_awaiter : public native_awaiter {
 public:
  run_awaiter(enclosure& around, unstarted_frame child) noexcept
      : around_{&around},
        unstarted_{std::move(child)},
        child_{around, job::step::resume, fiber::role::enclosed} {}

  bool await_ready() noexcept {
    child_.load(std::move(unstarted_));
    return around_->run_child(child_);
  }

  template <class Promise>
  bool await_suspend(std::coroutine_handle<Promise> awaiting) noexcept {
    return around_->await_suspend(awaiting);
  }

  outcome<T> await_resume() { return std::move(child_.done.result); }

 private:
  enclosure* around_;
  unstarted_frame unstarted_;
  branch<T> child_;
};

}  // namespace whorl::detail
