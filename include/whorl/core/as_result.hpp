#pragma once

#include <whorl/base/result.hpp>
#include <whorl/core/fallible.hpp>

#include <utility>

namespace whorl {
namespace detail {

struct make_result {
  template <class T>
  static result<T> to_value(outcome<T>&& ended) {
    if (ended) {
      return result<T>{std::in_place, std::forward<value_t<T>>(*ended)};
    }
    if (const std::error_code code = ended.error().code()) {
      return result<T>{code};
    }
    ended.error().raise();
  }
  template <class T>
  static outcome<result<T>> to_outcome(outcome<T>&& ended) {
    if (!ended && !ended.error().code()) {
      return ended.take_error();
    }
    return to_value(std::move(ended));
  }
};

}  // namespace detail

/// Awaits `operand` and gives a `result` in place of a `std::system_error`. Cancellation and all
/// other exceptions pass through. Around one of whorl's operations, an error throws nothing at all.
template <awaitable Operand>
[[nodiscard]] auto as_result(Operand&& operand) {
  detail::refuse_fragile_temporaries<Operand>();
  return detail::convert<detail::make_result>(std::forward<Operand>(operand));
}

task<> as_result(...) = delete;  // Pass a call such as f(): not f, and not co_await f().

}  // namespace whorl
