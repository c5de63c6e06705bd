#pragma once

#include <stdexcept>
#include <string_view>

namespace whorl {

/// Thrown for a mistake in the calling code that has damaged nothing yet.
class usage_error : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

namespace detail {

/// Prints "whorl: " and the mistake, and aborts. For mistakes that cannot be unwound from.
[[noreturn]] void abort_with(std::string_view mistake) noexcept;

[[noreturn]] void throw_usage_error(std::string_view mistake);

/// Aborts unless `holds`, in every build mode.
inline void invariant(bool holds, const char* mistake) noexcept {
  if (!holds) [[unlikely]] {
    abort_with(mistake);
  }
}

/// Tells the optimiser what the caller has proved.
[[gnu::always_inline]] inline void assume(bool holds) noexcept {
  if (!holds) {
    __builtin_unreachable();
  }
}

/// Throws `usage_error` unless `holds`, in every build mode.
inline void expects(bool holds, const char* mistake) {
  if (!holds) [[unlikely]] {
    throw_usage_error(mistake);
  }
}

}  // namespace detail
}  // namespace whorl
