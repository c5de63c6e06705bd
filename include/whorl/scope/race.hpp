#pragma once

// In every form the entrants may run in parallel, and all have ended when the await does. Once
// there is a winner the others are cancelled, and those that have not started never do. Cancelling
// the awaiting task cancels them all, and gives `cancelled` unless one wins anyway.

#include <whorl/base/moved.hpp>
#include <whorl/core/await_call.hpp>
#include <whorl/core/yield.hpp>
#include <whorl/scope/contest.hpp>
#include <whorl/scope/race_result.hpp>
#include <whorl/scope/when_all.hpp>

#include <cstddef>
#include <optional>
#include <ranges>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

namespace whorl {
namespace detail {

template <contest::rule Rule, class Values>
using contest_result_t = std::conditional_t<Rule == contest::rule::first_to_finish,
                                            race_result<Values>, first_ok_result<Values>>;

template <class T>
task<> compete(contest& referee, std::size_t index, task<T> entrant,
               std::optional<stored_t<T>>& place) {
  // A fork waits for the one before it to suspend, which a computation need never do. In the run
  // queue, each entrant gets its turn.
  const outcome<> turn = co_await whorl::attempt(whorl::yield());
  if (!turn) {
    co_return;
  }
  try {
    outcome<T> ended = co_await whorl::attempt(std::move(entrant));
    if (ended) {
      place.emplace(std::forward<value_t<T>>(*ended));
      referee.entrant_succeeded(index);
    } else {
      referee.entrant_failed(index, ended.take_error());
    }
  } catch (...) {
    referee.entrant_failed(index, failure::current_exception());
  }
}

/// `field(referee, values)` gives the join of all entrants.
template <contest::rule Rule, class Values, class Field>
fallible<contest_result_t<Rule, Values>> hold_contest(std::size_t entrants, Values values,
                                                      Field field) {
  contest referee{Rule, entrants};
  auto joining = whorl::to_task(field(referee, values));
  auto joined = co_await referee.run(std::move(joining));
  outcome<std::size_t> winner = referee.verdict();
  // The join itself fails only if there is no memory for an entrant.
  if (!joined && winner.is_cancellation()) {
    co_return joined.take_error();
  }
  if (!joined) {
    report_unclaimed(joined.take_error());
  }
  if (!winner) {
    co_return winner.take_error();
  }
  race_result<Values> won{*winner, std::move(values)};
  if constexpr (Rule == contest::rule::first_to_finish) {
    co_return std::move(won);
  } else {
    first_ok_result<Values> with_errors{std::move(won), referee.errors()};
    co_return std::move(with_errors);
  }
}

template <contest::rule Rule, std::size_t... I, class... T>
auto contest_of_tasks(std::index_sequence<I...> /*indices*/, task<T>... entrants) {
  using values = std::tuple<std::optional<stored_t<T>>...>;
  return hold_contest<Rule>(
      sizeof...(T), values{},
      [waiting = std::tuple<task<T>...>{std::move(entrants)...}](contest& referee,
                                                                 values& places) mutable {
        return whorl::when_all(
            compete(referee, I, std::move(std::get<I>(waiting)), std::get<I>(places))...);
      });
}

template <contest::rule Rule, class Range, class Fn>
auto contest_of_elements(Range&& range, Fn fn) {
  using maker = element_maker<Range, Fn>;
  using value = call_result_t<maker, std::size_t>;
  using values = std::vector<std::optional<stored_t<value>>>;
  const auto count = static_cast<std::size_t>(std::ranges::size(range));
  return hold_contest<Rule>(count, values(count),
                            [make = maker{std::forward<Range>(range), std::move(fn)}](
                                contest& referee, values& places) mutable {
                              return whorl::when_all(places.size(), [&](std::size_t index) {
                                return compete<value>(referee, index, await_call(make, index),
                                                      places[index]);
                              });
                            });
}

}  // namespace detail

/// Awaits its arguments until one of them ends, and gives a `race_result`. If the first to end
/// fails, throws what it threw. A loser's failure goes to the runtime's error handler.
template <awaitable... Operands>
  requires(sizeof...(Operands) > 0)
auto race(Operands&&... operands) {
  detail::refuse_fragile_temporaries<Operands...>();
  return detail::contest_of_tasks<detail::contest::rule::first_to_finish>(
      std::index_sequence_for<Operands...>{}, whorl::to_task(std::forward<Operands>(operands))...);
}

/// The same for `fn(element)`, over a range that is borrowed if it is an lvalue and owned if not.
/// `fn` may be called from several threads at once; if the range computes its elements, `fn` must
/// take them by value. Throws `usage_error` for an empty range.
template <detail::indexable_range Range, class Fn>
  requires async_function<detail::owned_t<Fn>&, std::ranges::range_reference_t<Range>>
auto race(Range&& range, Fn&& fn) {
  detail::refuse_fragile_temporaries<Range, Fn>();
  return detail::contest_of_elements<detail::contest::rule::first_to_finish, Range,
                                     detail::owned_t<Fn>>(std::forward<Range>(range),
                                                          detail::pass<Fn>(fn));
}

/// The same for the elements themselves: a vector of tasks or handles, or a view that makes tasks.
template <detail::indexable_range Range>
  requires awaitable<std::ranges::range_reference_t<Range>>
auto race(Range&& entrants) {
  return whorl::race(std::forward<Range>(entrants), detail::task_maker{});
}

/// Awaits its arguments until one of them succeeds, and gives a `first_ok_result`, which holds the
/// others' errors. If all fail, throws the earliest error. Errors that are neither returned nor
/// thrown go to the runtime's error handler.
template <awaitable... Operands>
  requires(sizeof...(Operands) > 0)
auto first_ok(Operands&&... operands) {
  detail::refuse_fragile_temporaries<Operands...>();
  return detail::contest_of_tasks<detail::contest::rule::first_to_succeed>(
      std::index_sequence_for<Operands...>{}, whorl::to_task(std::forward<Operands>(operands))...);
}

/// The same for `fn(element)`, on the terms of `race`.
template <detail::indexable_range Range, class Fn>
  requires async_function<detail::owned_t<Fn>&, std::ranges::range_reference_t<Range>>
auto first_ok(Range&& range, Fn&& fn) {
  detail::refuse_fragile_temporaries<Range, Fn>();
  return detail::contest_of_elements<detail::contest::rule::first_to_succeed, Range,
                                     detail::owned_t<Fn>>(std::forward<Range>(range),
                                                          detail::pass<Fn>(fn));
}

/// The same for the elements themselves.
template <detail::indexable_range Range>
  requires awaitable<std::ranges::range_reference_t<Range>>
auto first_ok(Range&& entrants) {
  return whorl::first_ok(std::forward<Range>(entrants), detail::task_maker{});
}

task<> race(...) = delete;      // Pass calls such as f(), without co_await; or (range, f).
task<> first_ok(...) = delete;  // Pass calls such as f(), without co_await; or (range, f).

}  // namespace whorl
