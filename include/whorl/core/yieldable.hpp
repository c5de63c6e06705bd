#pragma once

#include <whorl/base/moved.hpp>
#include <whorl/base/stored.hpp>

#include <concepts>
#include <optional>
#include <type_traits>

namespace whorl::detail {

/// A generator of references lends the very object that it was given, never a conversion of it.
template <class U, class T>
concept yieldable_as =
    std::convertible_to<U, T> &&
    (!std::is_reference_v<T> || std::convertible_to<std::add_pointer_t<U>, std::add_pointer_t<T>>);

/// Puts what was yielded where the consumer will find it. A temporary lasts until the generator is
/// resumed, so it may be lent.
template <class T, class U>
void hand_out(std::optional<stored_t<T>>& place, std::remove_reference_t<U>& value) {
  refuse_fragile_temporaries<U>();
  if constexpr (std::is_reference_v<T>) {
    place.emplace(value);
  } else {
    place.emplace(pass<U>(value));
  }
}

}  // namespace whorl::detail
