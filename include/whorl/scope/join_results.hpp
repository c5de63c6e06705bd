#pragma once

// Where a range_join puts its children's values. `put` is called from several threads at once, each
// time with another index.

#include <whorl/base/stored.hpp>

#include <cstddef>
#include <optional>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

namespace whorl::detail {

template <class T>
class vector_results {
  using element = stored_t<T>;

  // Making the elements up front must be unobservable, and those of vector<bool> share bytes.
  static constexpr bool in_place =
      std::is_trivially_copyable_v<element> && std::is_trivially_default_constructible_v<element> &&
      std::is_move_assignable_v<element> && !std::is_same_v<element, bool>;

 public:
  using type = std::vector<element>;

  explicit vector_results(std::size_t count) : slots_(count) {}

  void put(std::size_t index, T&& value) {
    if constexpr (in_place) {
      slots_[index] = std::forward<T>(value);
    } else {
      slots_[index].emplace(std::forward<T>(value));
    }
  }

  type take() {
    if constexpr (in_place) {
      return std::move(slots_);
    } else {
      type values;
      values.reserve(slots_.size());
      for (std::optional<element>& slot : slots_) {
        values.push_back(std::move(*slot));
      }
      return values;
    }
  }

 private:
  std::vector<std::conditional_t<in_place, element, std::optional<element>>> slots_;
};

template <>
class vector_results<void> {
 public:
  using type = void;

  explicit vector_results(std::size_t /*count*/) noexcept {}
  void put(std::size_t /*index*/, std::monostate /*nothing*/) noexcept {}
  void take() noexcept {}
};

}  // namespace whorl::detail
