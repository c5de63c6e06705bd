#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace whorl {

/// How a runtime does I/O. Tasks see the same behaviour on each.
enum class backend : std::uint8_t {
  /// What `WHORL_BACKEND` says; without it, io_uring, or epoll if the system refuses that.
  automatic,
  io_uring,
  epoll,
};

/// "automatic", "io_uring" or "epoll".
[[nodiscard]] std::string_view to_string(backend kind) noexcept;

/// The backend that a runtime uses, and why.
struct backend_choice {
  backend kind;        ///< Never `automatic`.
  std::string reason;  ///< In words for a log.
};

}  // namespace whorl
