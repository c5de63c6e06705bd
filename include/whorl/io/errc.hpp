#pragma once

#include <system_error>
#include <type_traits>

namespace whorl::io {

/// The errors of streams that `std::errc` has no name for.
enum class errc {
  /// The stream ended before all the bytes that were asked for.
  unexpected_end = 1,
  /// The input is longer than the limit that was set for it.
  too_long,
};

/// Lets an `errc` be compared with a `std::error_code`.
std::error_code make_error_code(errc code) noexcept;

}  // namespace whorl::io

template <>
struct std::is_error_code_enum<whorl::io::errc> : std::true_type {};
