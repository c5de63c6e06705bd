#pragma once

// The inner loops of `parallel_sort`. They move elements only by swapping, and never rely on the
// comparison to stop a loop. So whatever a comparison throws or answers, the range keeps its
// elements and nothing outside it is touched.

#include <whorl/base/random.hpp>

#include <cstddef>
#include <functional>
#include <iterator>
#include <type_traits>

namespace whorl::detail {

template <std::random_access_iterator Iterator, class Compare>
class sort_kernels {
  using value = std::iter_value_t<Iterator>;

  /// Copying such an element costs less than a mispredicted branch.
  static constexpr bool is_cheap = std::is_lvalue_reference_v<std::iter_reference_t<Iterator>> &&
                                   std::is_trivially_copyable_v<value> && std::copyable<value> &&
                                   sizeof(value) <= 32;

 public:
  using index = std::iter_difference_t<Iterator>;

  sort_kernels(Iterator first, const Compare& compare) : data_{first}, compare_{&compare} {}

  [[nodiscard]] bool less(index left, index right) const {
    return before(data_[left], data_[right]);
  }

  void swap(index left, index right) const {
    if (left != right) {
      std::ranges::iter_swap(data_ + left, data_ + right);
    }
  }

  void insertion_sort(index first, index last) const {
    for (index next = first + 1; next < last; ++next) {
      if constexpr (is_cheap) {
        value sinking = data_[next];
        for (index at = next; at != first && before(sinking, data_[at - 1]); --at) {
          data_[at] = data_[at - 1];
          data_[at - 1] = sinking;
        }
      } else {
        for (index at = next; at != first && less(at, at - 1); --at) {
          swap(at, at - 1);
        }
      }
    }
  }

  /// The median of three or nine evenly spaced elements, from a random start so that no pattern in
  /// the input is always a bad one. There must be at least three.
  [[nodiscard]] index choose_pivot(index first, index last) const {
    const bool takes_nine = last - first > 64;
    const index gap = takes_nine ? (last - first) / 9 : (last - first) / 3;
    const index start = first + static_cast<index>(random_below(static_cast<std::size_t>(gap)));
    const auto three = [&](index at) { return median(at, at + gap, at + 2 * gap); };
    return takes_nine ? median(three(start), three(start + 3 * gap), three(start + 6 * gap))
                      : three(start);
  }

  /// Goes on with Lomuto's partition over `from` to `to`. The elements before `border` are less
  /// than that at `pivot` or, with `TakesEqual`, no greater. Gives the new border.
  template <bool TakesEqual>
  [[nodiscard]] index partition(index pivot, index border, index from, index to) const {
    const Iterator data = data_;
    std::conditional_t<is_cheap, value, std::iter_reference_t<Iterator>> key = data[pivot];
    const auto goes_left = [&](auto&& element) {
      return TakesEqual ? !before(key, element) : before(element, key);
    };
    for (index at = from; at != to; ++at) {
      if constexpr (is_cheap) {
        // With no branch: an element that stays on the right is swapped with another that does.
        value element = data[at];
        const bool is_left = goes_left(element);
        data[at] = data[border];
        data[border] = element;
        border += static_cast<index>(is_left);
      } else if (goes_left(data[at])) {
        swap(at, border++);
      }
    }
    return border;
  }

  /// Restores the heap of `size` elements at `first`, of which only `root` may be out of place.
  /// Gives the number of comparisons, roughly.
  index sift_down(index first, index size, index root) const {
    index steps = 1;
    for (index child = 2 * root + 1; child < size; root = child, child = 2 * root + 1, steps += 2) {
      child += static_cast<index>(child + 1 < size && less(first + child, first + child + 1));
      if (!less(first + root, first + child)) {
        break;
      }
      swap(first + root, first + child);
    }
    return steps;
  }

 private:
  [[nodiscard]] bool before(auto&& left, auto&& right) const {
    return static_cast<bool>(std::invoke(*compare_, left, right));
  }

  [[nodiscard]] index median(index a, index b, index c) const {
    const bool a_b = less(a, b);
    const index other = a_b == less(a, c) ? c : a;
    return a_b == less(b, c) ? b : other;
  }

  Iterator data_;
  const Compare* compare_;
};

}  // namespace whorl::detail
