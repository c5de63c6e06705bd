#pragma once

#include <whorl/base/moved.hpp>
#include <whorl/base/quantity.hpp>
#include <whorl/core/fallible.hpp>
#include <whorl/scope/fixed_join.hpp>
#include <whorl/scope/join_children.hpp>
#include <whorl/scope/join_results.hpp>
#include <whorl/scope/range_join.hpp>

#include <concepts>
#include <cstddef>
#include <functional>
#include <ranges>
#include <utility>

namespace whorl {
namespace detail {

template <class Make>
auto join_range(std::size_t count, Make make) {
  using child_type = task_result_t<std::invoke_result_t<Make&, std::size_t>>;
  return range_join<Make, vector_results<child_type>>{count, std::move(make)};
}

template <class Range>
concept indexable_range =
    std::ranges::random_access_range<Range> && std::ranges::sized_range<Range>;

/// Turns an index into `fn(element)`. `Range` is a reference if it is borrowed.
template <class Range, class Fn>
struct element_maker {
  element_maker(Range&& range, Fn function)
      : elements(std::forward<Range>(range)), fn{std::move(function)} {}

  auto operator()(std::size_t index) {
    const auto offset = static_cast<std::ranges::range_difference_t<Range>>(index);
    return std::invoke(fn, std::ranges::begin(elements)[offset]);
  }

  Range elements;
  [[no_unique_address]] Fn fn;
};

struct task_maker {
  template <awaitable Child>
  auto operator()(Child&& child) const {
    return whorl::to_task(std::forward<Child>(child));
  }
};

}  // namespace detail

/// A child of `when_all`: an awaitable, or a function of no arguments, which may give one.
template <class Operand>
concept forkable = awaitable<Operand> || std::invocable<detail::owned_t<Operand>&>;

/// Runs its arguments as children, in parallel if there are workers to spare, and gives a tuple of
/// their results, with `std::monostate` for void. A function is kept until the end, and called when
/// its turn comes; a plain one needs no coroutine, and is dropped if it is cancelled before that.
///
/// In every form of `when_all`, all children have ended when the await does. The first failure
/// cancels the other children and is thrown; further ones go to the runtime's error handler.
/// Cancelling the awaiting task cancels the children, and gives `cancelled` unless they all
/// complete anyway.
template <forkable... Operands>
  requires(sizeof...(Operands) > 0)
[[gnu::always_inline]] inline auto when_all(Operands&&... operands) {
  detail::refuse_fragile_temporaries<Operands...>();
  return detail::fixed_join<std::index_sequence_for<Operands...>, detail::child_for<Operands>...>{
      detail::child_for<Operands>::source_of(std::forward<Operands>(operands))...};
}

/// Awaits `fn(0)` to `fn(count - 1)`, and gives a vector of their results, or nothing for void.
/// Each child is made when it is about to run, so `fn` may be called from several threads at once,
/// and is not called again after a failure or cancellation.
template <class Fn>
  requires async_function<detail::owned_t<Fn>&, std::size_t>
auto when_all(quantity count, Fn&& fn) {
  detail::refuse_fragile_temporaries<Fn>();
  return detail::join_range<detail::owned_t<Fn>>(count, detail::pass<Fn>(fn));
}

/// The same for `fn(element)`, over a range that is borrowed if it is an lvalue and owned if not.
/// If the range computes its elements, `fn` must take them by value.
template <detail::indexable_range Range, class Fn>
  requires async_function<detail::owned_t<Fn>&, std::ranges::range_reference_t<Range>>
auto when_all(Range&& range, Fn&& fn) {
  detail::refuse_fragile_temporaries<Range, Fn>();
  const auto count = static_cast<std::size_t>(std::ranges::size(range));
  return detail::join_range(count, detail::element_maker<Range, detail::owned_t<Fn>>{
                                       std::forward<Range>(range), detail::pass<Fn>(fn)});
}

/// The same for the elements themselves: a vector of tasks or handles, or a view that makes tasks.
template <detail::indexable_range Range>
  requires awaitable<std::ranges::range_reference_t<Range>>
auto when_all(Range&& children) {
  return whorl::when_all(std::forward<Range>(children), detail::task_maker{});
}

task<> when_all(...) = delete;  // Pass calls such as f(), without co_await; or (range, f).

}  // namespace whorl
