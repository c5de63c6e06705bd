#pragma once

#include <whorl/core/environment.hpp>
#include <whorl/core/fallible.hpp>
#include <whorl/core/priority.hpp>
#include <whorl/core/yield.hpp>
#include <whorl/scope/enclosure.hpp>

#include <utility>

namespace whorl {
namespace detail {

/// Leaves the present turn, which may hold forks of another priority, for a turn of its own.
template <class T>
fallible<T> run_in_new_turn(task<T> child) {
  // A cancelled child still starts, and finds out for itself.
  static_cast<void>(co_await whorl::attempt(yield()));
  co_return co_await whorl::attempt(std::move(child));
}

template <class T>
fallible<T> run_with_priority(priority level, task<T> child) {
  enclosure region{"a priority"};
  if (dispatcher*& home = region.surroundings.home; home->level() != level) {
    home = &home->at(level);
    child = run_in_new_turn(std::move(child));
  }
  co_return co_await region.run(std::move(child));
}

}  // namespace detail

/// Awaits `operand` at priority `level`, which all that it forks or spawns in a scope of its own
/// inherits. Throws what `operand` throws, and passes cancellation on to it.
template <awaitable Operand>
auto with_priority(priority level, Operand&& operand) {
  return detail::run_with_priority(level, whorl::to_task(std::forward<Operand>(operand)));
}

/// The priority of the running task; `normal` on a thread that runs none.
[[nodiscard]] inline priority current_priority() noexcept {
  const detail::environment* const surroundings = detail::current_environment();
  return surroundings != nullptr ? surroundings->home->level() : priority::normal;
}

}  // namespace whorl
