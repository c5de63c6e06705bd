#pragma once

#include <whorl/base/moved.hpp>
#include <whorl/scope/parallel_arguments.hpp>
#include <whorl/scope/share_out.hpp>
#include <whorl/scope/sort_work.hpp>

#include <functional>
#include <iterator>
#include <ranges>
#include <utility>

namespace whorl {
namespace detail {

template <class Compare, class Iterator>
concept sorter = separate_elements<Iterator> && std::permutable<Iterator> &&
                 std::predicate<const owned_t<Compare>&, std::iter_reference_t<Iterator>&,
                                std::iter_reference_t<Iterator>&>;

template <class Compare, class Iterator>
fallible<> run_sort(Iterator first, Iterator last, Compare compare) {
  whole_work work{sort_work<Iterator, Compare>{first, length_of(first, last), compare}};
  co_return co_await whorl::attempt(share_out(work));
}

}  // namespace detail

/// Sorts in place on all free workers, in n log n time at worst; equal elements may end in any
/// order. `compare` is called as const from several threads at once. If it throws, or the task is
/// cancelled, that is thrown and the range holds all its elements in some order. Throws
/// `usage_error` if `last` is before `first`.
template <std::random_access_iterator Iterator, detail::sorter<Iterator> Compare = std::less<>>
fallible<> parallel_sort(Iterator first, Iterator last, Compare&& compare = {}) {
  detail::refuse_fragile_temporaries<Compare>();
  return detail::run_sort<detail::owned_t<Compare>>(first, last, detail::pass<Compare>(compare));
}

/// The same for a range, which is borrowed.
template <detail::parallel_range Range,
          detail::sorter<std::ranges::iterator_t<Range>> Compare = std::less<>>
fallible<> parallel_sort(Range&& range, Compare&& compare = {}) {
  return whorl::parallel_sort(std::ranges::begin(range), detail::end_of(range),
                              std::forward<Compare>(compare));
}

}  // namespace whorl
