#pragma once

// Quicksort as `divisible_work`: it can stop after any few comparisons, even in mid-partition, and
// gives away the oldest and so the largest of the segments that it has put off.
//
// The element just before a segment is in its final place, and is no greater than any in it. If it
// is no less than the pivot either, all that equal the pivot can be set aside in one pass, so many
// equal keys cost linear time. A segment that has been partitioned too often goes to heapsort, so
// no input costs more than n log n.

#include <whorl/scope/sort_kernels.hpp>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace whorl::detail {

template <class Iterator, class Compare>
class sort_work {
  using kernels = sort_kernels<Iterator, Compare>;
  using index = typename kernels::index;

 public:
  sort_work(Iterator first, std::size_t size, const Compare& compare)
      : sort_work{kernels{first, compare},
                  {0, static_cast<index>(size), 2 * static_cast<int>(std::bit_width(size))},
                  size > 1 ? stage::check_order : stage::done} {}

  [[nodiscard]] bool is_done() const noexcept { return stage_ == stage::done; }

  [[nodiscard]] std::size_t surplus() const noexcept {
    return put_off_.empty() ? 0 : static_cast<std::size_t>(put_off_.front().size());
  }

  sort_work split() {
    const segment oldest = put_off_.front();
    put_off_.erase(put_off_.begin());
    return {data_, oldest, stage::choose};
  }

  void merge(sort_work& /*other*/) const noexcept {}

  void advance(std::size_t steps) {
    for (auto left = static_cast<index>(steps); left > 0 && !is_done();) {
      left -= step(left);
    }
  }

 private:
  struct segment {
    index first;
    index last;
    int partitions_left;

    [[nodiscard]] index size() const noexcept { return last - first; }
  };

  enum class stage : std::uint8_t { check_order, choose, take_less, take_equal, heap, done };

  static constexpr index largest_leaf = 12;

  sort_work(kernels data, segment whole, stage first) : data_{data}, now_{whole}, stage_{first} {}

  /// Gives the number of comparisons made, roughly.
  index step(index quota) {
    switch (stage_) {
      case stage::check_order:
        return check_order(quota);
      case stage::choose:
        return choose();
      case stage::take_less:
        return partition<false>(quota);
      case stage::take_equal:
        return partition<true>(quota);
      default:
        return heap_step();
    }
  }

  /// Input that is sorted already takes one pass, and most other input fails this at once.
  index check_order(index quota) {
    const index from = cursor_;
    for (const index to = from + std::min(quota, now_.last - from); cursor_ != to; ++cursor_) {
      if (data_.less(cursor_, cursor_ - 1)) {
        stage_ = stage::choose;
        return cursor_ - from;
      }
    }
    if (cursor_ == now_.last) {
      stage_ = stage::done;
    }
    return cursor_ - from;
  }

  index choose() {
    const auto [first, last, partitions_left] = now_;
    if (now_.size() <= largest_leaf) {
      data_.insertion_sort(first, last);
      take_next_segment();
      return 3 * (last - first);
    }
    if (partitions_left == 0) {
      stage_ = stage::heap;
      cursor_ = now_.size() / 2;
      return 0;
    }
    data_.swap(first, data_.choose_pivot(first, last));
    stage_ = first != 0 && !data_.less(first - 1, first) ? stage::take_equal : stage::take_less;
    cursor_ = border_ = first + 1;
    return 4;
  }

  template <bool TakesEqual>
  index partition(index quota) {
    const index count = std::min(quota, now_.last - cursor_);
    border_ = data_.template partition<TakesEqual>(now_.first, border_, cursor_, cursor_ + count);
    cursor_ += count;
    if (cursor_ != now_.last) {
      return count;
    }
    const segment low{now_.first, border_ - 1, now_.partitions_left - 1};
    const segment high{border_, now_.last, now_.partitions_left - 1};
    if constexpr (TakesEqual) {
      now_ = high;
    } else {
      data_.swap(low.first, low.last);
      // Going on with the smaller keeps the list logarithmic in length, with the largest in front.
      const bool low_is_smaller = low.size() < high.size();
      put_off_.push_back(low_is_smaller ? high : low);
      now_ = low_is_smaller ? low : high;
    }
    stage_ = stage::choose;
    return count;
  }

  /// Builds the heap while `cursor_` counts down, and then shrinks it from the end.
  index heap_step() {
    if (cursor_ != 0) {
      return data_.sift_down(now_.first, now_.size(), --cursor_);
    }
    data_.swap(now_.first, --now_.last);
    const index steps = data_.sift_down(now_.first, now_.size(), 0);
    if (now_.size() == 1) {
      take_next_segment();
    }
    return steps;
  }

  void take_next_segment() noexcept {
    stage_ = put_off_.empty() ? stage::done : stage::choose;
    if (!put_off_.empty()) {
      now_ = put_off_.back();
      put_off_.pop_back();
    }
  }

  kernels data_;
  segment now_;
  stage stage_;
  index cursor_ = 1;
  index border_ = 0;
  std::vector<segment> put_off_;
};

}  // namespace whorl::detail
