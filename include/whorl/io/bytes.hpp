#pragma once

// The same memory as bytes, as text, and as the kernel's piece of a vector.

#include <sys/uio.h>

#include <cstddef>
#include <span>
#include <string_view>

namespace whorl::detail {

inline std::span<const std::byte> bytes_of(std::span<const std::byte> bytes) noexcept {
  return bytes;
}

inline std::span<const std::byte> bytes_of(std::string_view text) noexcept {
  return std::as_bytes(std::span{text});
}

inline std::string_view text_of(std::span<const std::byte> bytes) noexcept {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

inline iovec iovec_of(std::span<const std::byte> bytes) noexcept {
  // NOLINTNEXTLINE(*-const-cast): iovec serves both directions.
  return {const_cast<std::byte*>(bytes.data()), bytes.size()};
}

}  // namespace whorl::detail
