#pragma once

// The kinds of child that a `fixed_join` runs. Each is made from a `source` in two steps: its
// constructor does what may throw, and `adopt` then takes over the coroutine, if there is one.

#include <whorl/base/moved.hpp>
#include <whorl/core/fallible.hpp>
#include <whorl/core/maybe_ready.hpp>
#include <whorl/scope/branch.hpp>
#include <whorl/scope/start_call.hpp>

#include <type_traits>
#include <utility>

namespace whorl::detail {

/// A coroutine that has been made already.
template <class T>
struct task_child : branch<T> {
  using value_type = T;
  using source = unstarted_frame;
  static constexpr bool may_be_ready = false;

  template <awaitable Operand>
  [[gnu::always_inline]] static source source_of(Operand&& operand) {
    if constexpr (any_task<Operand>) {
      return take_frame(operand);
    } else {
      return source_of(whorl::to_task(std::forward<Operand>(operand)));
    }
  }

  task_child(group& parent, source& /*given*/) noexcept : branch<T>{parent} {}
  void adopt(source& given) noexcept { this->resume_at(given.release()); }

  /// Undoes `adopt`, in a join that has not begun.
  unstarted_frame disown() noexcept {
    unstarted_frame frame{this->resume_point()};
    this->resume_at(nullptr);
    return frame;
  }
  source move_out() noexcept { return disown(); }

  /// Comes before the child is run, or offered to other threads.
  void prepare() noexcept { this->load(unstarted_frame{this->resume_point()}); }

  /// The child's first step, if that is `job::step::start`. True if it has more to take.
  bool start() noexcept { return false; }
};

/// A coroutine or its result. With a result, it ends as soon as it starts.
template <class T>
struct maybe_ready_child : task_child<T> {
  struct source {
    outcome<T> result = failure::cancellation();
    unstarted_frame frame;
  };
  static constexpr bool may_be_ready = true;

  [[gnu::always_inline]] static source source_of(maybe_ready<T>&& operand) {
    source made;
    made.frame = unpack(operand, made.result);
    return made;
  }

  maybe_ready_child(group& parent, source& given) : task_child<T>{parent, given.frame} {
    if (given.result.has_value()) {
      this->done.result.emplace(std::move(*given.result));
      this->next_step = job::step::start;
    }
  }
  void adopt(source& given) noexcept { task_child<T>::adopt(given.frame); }
  source move_out() { return {std::move(this->done.result), this->disown()}; }

  void prepare() noexcept {
    if (!this->done.result.has_value()) {
      task_child<T>::prepare();
    }
  }
  bool run_inline() noexcept { return this->done.result.has_value() || fiber::run_inline(); }
};

/// A function that is called when the child's turn comes. A plain one needs no coroutine.
template <class Fn>
struct call_child : branch<final_result_t<Fn&>> {
  using value_type = final_result_t<Fn&>;
  using source = Fn;
  static constexpr bool may_be_ready = false;

  template <class Operand>
  static source source_of(Operand&& operand) {
    return pass<Operand>(operand);
  }

  call_child(group& parent, source& given)
      : call_child::branch{parent, job::step::start}, fn{std::move(given)} {}
  void adopt(source& /*given*/) noexcept {}
  void disown() noexcept {}
  source move_out() { return std::move(fn); }

  void prepare() noexcept {}
  bool start() noexcept { return start_call(*this, this->done, fn); }
  bool run_inline() noexcept {
    context.current = this;
    // A plain function has no await at which to learn of a cancellation, or to let others run.
    if (!async_function<Fn&> && context.needs_attention() && context.attend()) [[unlikely]] {
      context.step_aside(*this);
      return false;
    }
    this->next_step = job::step::resume;
    return !start() || fiber::run_inline();
  }

  [[no_unique_address]] Fn fn;
};

template <class Operand>
struct child_kind {
  using type = call_child<owned_t<Operand>>;
};
template <awaitable Operand>
struct child_kind<Operand> {
  using type =
      std::conditional_t<is_maybe_ready<Operand>, maybe_ready_child<task_result_t<Operand>>,
                         task_child<task_result_t<Operand>>>;
};

/// The child that an argument of `when_all` becomes.
template <class Operand>
using child_for = typename child_kind<Operand>::type;

}  // namespace whorl::detail
