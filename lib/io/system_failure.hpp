#pragma once

#include <whorl/core/failure.hpp>

#include <fmt/format.h>

#include <cerrno>
#include <new>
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

/// Whether this process or machine has run out of memory, which says nothing about a peer.
inline bool is_shortage(failure& why) noexcept {
  if (const std::error_code code = why.code()) {
    return code == std::errc::not_enough_memory || code == std::errc::no_buffer_space;
  }
  try {
    why.raise();
  } catch (const std::bad_alloc&) {
    return true;
  } catch (...) {
    return false;
  }
}

}  // namespace whorl::detail
