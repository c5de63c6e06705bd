#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <exception>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

namespace whorl {
namespace detail {

template <class T>
T& value_at(std::vector<std::optional<T>>& values, std::size_t index) {
  return values.at(index).value();
}

template <class T, std::same_as<T>... Others>
T& value_at(std::tuple<std::optional<T>, std::optional<Others>...>& values, std::size_t index) {
  return std::apply([&](auto&... each) -> T& { return std::array{&each...}.at(index)->value(); },
                    values);
}

}  // namespace detail

/// What `race` gives. `Values` is a tuple or a vector with a `std::optional` for each entrant,
/// which holds `std::monostate` for void.
template <class Values>
struct race_result {
  /// The position of the entrant that came first.
  std::size_t winner = 0;

  /// The winner's value, and that of each loser that completed before it could be cancelled.
  Values values;

  /// The winner's value, where all entrants give the same type.
  auto& value() & { return detail::value_at(values, winner); }
  auto value() && { return std::move(value()); }
};

/// What `first_ok` gives.
template <class Values>
struct first_ok_result : race_result<Values> {
  /// For each entrant, what it threw; null if it succeeded or was cancelled.
  std::vector<std::exception_ptr> errors;
};

}  // namespace whorl
