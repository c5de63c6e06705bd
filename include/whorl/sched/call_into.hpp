#pragma once

#include <whorl/core/outcome.hpp>

#include <functional>
#include <type_traits>
#include <utility>

namespace whorl::detail {

/// Puts what `fn(args...)` returns or throws into `result`, which is a cancellation so far.
template <class T, class Fn, class... Args>
void call_into(outcome<T>& result, Fn&& fn, Args&&... args) noexcept {
  try {
    if constexpr (std::is_void_v<T>) {
      std::invoke(std::forward<Fn>(fn), std::forward<Args>(args)...);
      result.emplace();
    } else {
      result.emplace(std::invoke(std::forward<Fn>(fn), std::forward<Args>(args)...));
    }
  } catch (...) {
    result.fail(failure::current_exception());
  }
}

}  // namespace whorl::detail
