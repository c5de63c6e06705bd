#pragma once

#include <functional>
#include <type_traits>
#include <variant>

namespace whorl::detail {

/// A result as a tuple holds it: `std::monostate` stands for void.
template <class T>
using value_t = std::conditional_t<std::is_void_v<T>, std::monostate, T>;

/// A result as a vector or an optional holds it: a reference is wrapped as well.
template <class T>
using stored_t =
    std::conditional_t<std::is_reference_v<T>, std::reference_wrapper<std::remove_reference_t<T>>,
                       std::remove_cv_t<value_t<T>>>;

}  // namespace whorl::detail
