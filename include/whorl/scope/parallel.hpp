#pragma once

// Loops on all free workers. The functions that they take are plain, and are called as const from
// several threads at once, on copies if they are small. Timers and I/O get through, as does
// cancellation, which throws `cancelled` and leaves some elements undone. The first exception stops
// the loop in the same way and is thrown; further ones go to the runtime's error handler. No call
// is running when the await ends. Ranges are borrowed, and must outlast it.

#include <whorl/base/contract.hpp>
#include <whorl/base/moved.hpp>
#include <whorl/scope/index_work.hpp>
#include <whorl/scope/parallel_arguments.hpp>
#include <whorl/scope/share_out.hpp>

#include <concepts>
#include <cstddef>
#include <functional>
#include <iterator>
#include <ranges>
#include <type_traits>
#include <utility>

namespace whorl {
namespace detail {

template <class Index, class Fn>
fallible<> run_for(Index first, std::size_t count, Fn fn) {
  whole_work work{index_work{0, count, for_body<Index, Fn>{first, &fn}}};
  co_return co_await whorl::attempt(share_out(work));
}

template <class Fn, class In, class Out>
fallible<> run_transform(In first, In last, Out output, Fn fn) {
  whole_work work{
      index_work{0, length_of(first, last), transform_body<In, Out, Fn>{first, output, &fn}}};
  co_return co_await whorl::attempt(share_out(work));
}

template <class T, class Combine, class Map, class In>
fallible<T> run_reduce(In first, In last, T initial, Combine combine, Map map) {
  whole_work work{
      index_work{0, length_of(first, last),
                 reduce_body<In, T, Combine, Map>{first, &combine, &map, std::move(initial)}}};
  outcome<> ended = co_await whorl::attempt(share_out(work));
  if (!ended) {
    co_return ended.take_error();
  }
  co_return work.piece.body().take();
}

}  // namespace detail

/// Calls `fn(i)` for each `i` from `first` up to but not including `last`; for none, if `first` is
/// the greater. `i` has their common type: throws `usage_error` if `first` does not fit in that.
template <std::integral First, std::integral Last, class Fn>
  requires detail::plain_function<Fn, std::common_type_t<First, Last>>
fallible<> parallel_for(First first, Last last, Fn&& fn) {
  detail::refuse_fragile_temporaries<Fn>();
  using index = std::common_type_t<First, Last>;
  std::size_t count = 0;
  if (std::cmp_less(first, last)) {
    detail::expects(std::in_range<index>(first),
                    "parallel_for was given a negative first index and an unsigned last one");
    count = static_cast<std::size_t>(last) - static_cast<std::size_t>(first);
  }
  return detail::run_for<index, detail::owned_t<Fn>>(static_cast<index>(first), count,
                                                     detail::pass<Fn>(fn));
}

/// Sets `output[i]` to `fn(first[i])` for each element. `output` may be `first`, but the two must
/// not otherwise overlap. Throws `usage_error` if `last` is before `first`.
template <std::random_access_iterator In, std::random_access_iterator Out, class Fn>
  requires detail::transformer<Fn, In, Out>
fallible<> parallel_transform(In first, In last, Out output, Fn&& fn) {
  detail::refuse_fragile_temporaries<Fn>();
  return detail::run_transform<detail::owned_t<Fn>>(first, last, output, detail::pass<Fn>(fn));
}

/// The same for ranges. Throws `usage_error` if `output` is shorter than `input`.
template <detail::parallel_range In, detail::parallel_range Out, class Fn>
  requires detail::transformer<Fn, std::ranges::iterator_t<In>, std::ranges::iterator_t<Out>>
fallible<> parallel_transform(In&& input, Out&& output, Fn&& fn) {
  detail::expects(std::ranges::distance(input) <= std::ranges::distance(output),
                  "the output of parallel_transform is shorter than its input");
  return whorl::parallel_transform(std::ranges::begin(input), detail::end_of(input),
                                   std::ranges::begin(output), std::forward<Fn>(fn));
}

/// Gives `initial` combined with `map(element)` for each element, in order. `combine` must be
/// associative, but need not be commutative, and `initial` is used once. Throws `usage_error` if
/// `last` is before `first`.
template <std::random_access_iterator In, class T, class Combine = std::plus<>,
          class Map = std::identity>
  requires detail::reducer<Combine, Map, In, detail::owned_t<T>>
fallible<detail::owned_t<T>> parallel_reduce(In first, In last, T&& initial, Combine&& combine = {},
                                             Map&& map = {}) {
  detail::refuse_fragile_temporaries<T, Combine, Map>();
  return detail::run_reduce<detail::owned_t<T>, detail::owned_t<Combine>, detail::owned_t<Map>>(
      first, last, detail::pass<T>(initial), detail::pass<Combine>(combine),
      detail::pass<Map>(map));
}

/// The same for a range.
template <detail::parallel_range In, class T, class Combine = std::plus<>,
          class Map = std::identity>
  requires detail::reducer<Combine, Map, std::ranges::iterator_t<In>, detail::owned_t<T>>
fallible<detail::owned_t<T>> parallel_reduce(In&& input, T&& initial, Combine&& combine = {},
                                             Map&& map = {}) {
  return whorl::parallel_reduce(std::ranges::begin(input), detail::end_of(input),
                                std::forward<T>(initial), std::forward<Combine>(combine),
                                std::forward<Map>(map));
}

task<> parallel_for(...) = delete;  // Pass (first, last, f); for a coroutine, use when_all.

}  // namespace whorl
