#pragma once

#include <whorl/core/failure.hpp>

#include <fmt/format.h>

#include <cerrno>
#include <string_view>
#include <system_error>

namespace whorl::detail {

[[nodiscard]] inline std::error_code last_error() noexcept {
  return {errno, std::generic_category()};
}

/// An error that names the operation, and the path or address that it was done to.
inline failure failure_of(std::error_code code, std::string_view operation,
                          std::string_view subject) {
  return {code, fmt::format("{} {}", operation, subject)};
}

inline failure failure_of(std::errc code, std::string_view operation, std::string_view subject) {
  return failure_of(std::make_error_code(code), operation, subject);
}

}  // namespace whorl::detail
