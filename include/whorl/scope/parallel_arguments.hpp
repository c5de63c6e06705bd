#pragma once

// What the parallel algorithms ask of their arguments.

#include <whorl/base/contract.hpp>
#include <whorl/base/moved.hpp>
#include <whorl/core/awaitable.hpp>

#include <concepts>
#include <cstddef>
#include <iterator>
#include <ranges>
#include <type_traits>
#include <vector>

namespace whorl::detail {

/// Several threads can call it at once, and it gives no task that would never be awaited.
template <class Fn, class... Args>
concept plain_function = std::invocable<const owned_t<Fn>&, Args...> &&
                         !awaitable<std::invoke_result_t<const owned_t<Fn>&, Args...>>;

template <class Fn, class Iterator>
using mapped_t = std::invoke_result_t<const owned_t<Fn>&, std::iter_reference_t<Iterator>>;

/// Several threads can write its elements at once, unlike the bits of a `vector<bool>`.
template <class Iterator>
concept separate_elements =
    std::random_access_iterator<Iterator> &&
    !std::same_as<std::iter_reference_t<Iterator>, std::vector<bool>::reference>;

template <class Fn, class In, class Out>
concept transformer = plain_function<Fn, std::iter_reference_t<In>> && separate_elements<Out> &&
                      std::indirectly_writable<Out, mapped_t<Fn, In>>;

template <class Combine, class Map, class In, class T>
concept reducer = std::movable<T> && plain_function<Map, std::iter_reference_t<In>> &&
                  std::constructible_from<T, mapped_t<Map, In>> &&
                  plain_function<Combine, T, mapped_t<Map, In>> && plain_function<Combine, T, T>;

/// Its iterators stay valid after the expression that named it.
template <class Range>
concept parallel_range = std::ranges::random_access_range<Range> &&
                         std::ranges::sized_range<Range> && std::ranges::borrowed_range<Range>;

template <class Range>
std::ranges::iterator_t<Range> end_of(Range& range) {
  return std::ranges::begin(range) + std::ranges::distance(range);
}

template <std::random_access_iterator Iterator>
std::size_t length_of(Iterator first, Iterator last) {
  expects(first <= last, "a parallel algorithm was given a range that ends before it begins");
  return static_cast<std::size_t>(last - first);
}

}  // namespace whorl::detail
