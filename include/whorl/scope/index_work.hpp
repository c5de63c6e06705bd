#pragma once

// The work of `parallel_for`, `parallel_transform` and `parallel_reduce`: a span of offsets, and a
// *body* that runs a stretch of them.

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <functional>
#include <iterator>
#include <optional>
#include <type_traits>
#include <utility>

namespace whorl::detail {

template <class Body>
class index_work {
 public:
  index_work(std::size_t from, std::size_t to, Body body)
      : next_{from}, end_{to}, body_{std::move(body)} {}

  [[nodiscard]] bool is_done() const noexcept { return next_ == end_; }
  [[nodiscard]] std::size_t surplus() const noexcept { return (end_ - next_) / 2; }

  void advance(std::size_t steps) {
    const std::size_t from = next_;
    next_ += std::min(steps, end_ - from);
    body_.run(from, next_);
  }

  index_work split() {
    const std::size_t middle = end_ - surplus();
    return {middle, std::exchange(end_, middle), body_.split()};
  }

  void merge(index_work& later) { body_.merge(later.body_); }

  Body& body() noexcept { return body_; }

 private:
  std::size_t next_;
  std::size_t end_;
  Body body_;
};

/// A small function is copied for each loop: the compiler can then see that the loop's stores leave
/// its captures alone.
template <class Fn>
using loop_copy_t =
    std::conditional_t<std::is_trivially_copy_constructible_v<Fn> && sizeof(Fn) <= 64, const Fn,
                       const Fn&>;

/// `start + offset` for an iterator, or for an integer of any sign.
template <class Position>
Position offset_by(const Position& start, std::size_t offset) {
  if constexpr (std::integral<Position>) {
    return static_cast<Position>(static_cast<std::size_t>(start) + offset);
  } else {
    return start + static_cast<std::iter_difference_t<Position>>(offset);
  }
}

template <class Index, class Fn>
struct for_body {
  void run(std::size_t from, std::size_t to) const {
    loop_copy_t<Fn> call = *fn;
    for (Index i = offset_by(first, from), end = offset_by(first, to); i != end; ++i) {
      std::invoke(call, Index{i});
    }
  }

  for_body split() const { return *this; }
  void merge(for_body& /*later*/) const noexcept {}

  Index first;
  const Fn* fn;
};

template <class In, class Out, class Fn>
struct transform_body {
  void run(std::size_t from, std::size_t to) const {
    loop_copy_t<Fn> call = *fn;
    Out out = offset_by(output, from);
    for (In in = offset_by(input, from), end = offset_by(input, to); in != end; ++in, ++out) {
      *out = std::invoke(call, *in);
    }
  }

  transform_body split() const { return *this; }
  void merge(transform_body& /*later*/) const noexcept {}

  In input;
  Out output;
  const Fn* fn;
};

template <class In, class T, class Combine, class Map>
struct reduce_body {
  void run(std::size_t from, std::size_t to) {
    loop_copy_t<Combine> join = *combine;
    loop_copy_t<Map> call = *map;
    // The cast keeps a `combine` that gives its first argument back from moving it onto itself.
    const auto add = [&](T&& left, auto&& right) {
      return static_cast<T>(
          std::invoke(join, std::move(left), std::forward<decltype(right)>(right)));
    };
    In in = offset_by(input, from);
    const In end = offset_by(input, to);
    T sum = total ? std::move(*total) : static_cast<T>(std::invoke(call, *in++));
    if constexpr (std::is_arithmetic_v<T>) {
      // Pairs do not wait for the running sum, and share the cost of the loop.
      const auto pair_at = [&](const In& at) {
        return add(static_cast<T>(std::invoke(call, at[0])), std::invoke(call, at[1]));
      };
      for (; end - in >= 4; in += 4) {
        sum = add(T{sum}, add(pair_at(in), pair_at(in + 2)));
      }
    }
    for (; in != end; ++in) {
      sum = add(std::move(sum), std::invoke(call, *in));
    }
    total.emplace(std::move(sum));
  }

  reduce_body split() const { return {input, combine, map, std::nullopt}; }

  void merge(reduce_body& later) {
    *total = static_cast<T>(std::invoke(*combine, std::move(*total), std::move(*later.total)));
  }
  T take() { return std::move(*total); }

  In input;
  const Combine* combine;
  const Map* map;
  /// The first piece starts from the initial value, and each other from its first element.
  std::optional<T> total;
};

}  // namespace whorl::detail
