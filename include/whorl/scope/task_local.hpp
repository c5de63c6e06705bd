#pragma once

#include <whorl/base/contract.hpp>
#include <whorl/base/moved.hpp>
#include <whorl/core/fallible.hpp>
#include <whorl/scope/enclosure.hpp>

#include <concepts>
#include <memory>
#include <utility>

namespace whorl {
namespace detail {

/// It lives in the frame of a `with`, which outlasts every task that can see it.
struct local_binding {
  const void* key;
  const void* value;
  const local_binding* outer;
};

/// The running task's innermost value for `key`, or null.
inline const void* find_local(const void* key) noexcept {
  if (context.current == nullptr) {
    return nullptr;
  }
  const local_binding* binding = context.current->parent().inherited().locals;
  while (binding != nullptr && binding->key != key) {
    binding = binding->outer;
  }
  return binding != nullptr ? binding->value : nullptr;
}

}  // namespace detail

/// A name for a value that a task and its children can read without its being passed down. The
/// object is only a key: declare it once, at namespace scope. Any thread may use it.
template <std::move_constructible T>
class task_local {
 public:
  task_local() = default;
  task_local(const task_local&) = delete;
  task_local& operator=(const task_local&) = delete;

  /// Awaits `operand` with this name bound to `value`, and gives or throws what it does. Forks and
  /// scopes opened inside inherit the value; a task spawned in an outer scope has that scope's.
  /// Cancelling it cancels `operand`.
  template <std::convertible_to<T> Value = T, awaitable Operand>
  auto with(Value&& value, Operand&& operand) const {
    detail::refuse_fragile_temporaries<Value, Operand>();
    return bind(detail::pass<Value>(value), whorl::to_task(std::forward<Operand>(operand)));
  }

  /// The running task's value, which lasts until its `with` ends. Null if there is none, and on a
  /// thread that runs no task.
  [[nodiscard]] const T* find() const noexcept {
    return static_cast<const T*>(detail::find_local(this));
  }

  /// As `find`, but throws `usage_error` if there is no value.
  [[nodiscard]] const T& get() const {
    const T* const value = find();
    detail::expects(value != nullptr, "read a task_local outside any with() that gives it a value");
    return *value;
  }

 private:
  template <class Result>
  fallible<Result> bind(T value, task<Result> child) const {
    detail::enclosure region{"a task_local"};
    const detail::local_binding binding{this, std::addressof(value), region.surroundings.locals};
    region.surroundings.locals = &binding;
    co_return co_await region.run(std::move(child));
  }
};

}  // namespace whorl
