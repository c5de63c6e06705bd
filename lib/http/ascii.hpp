#pragma once

// <cctype> follows the locale, and a protocol must not.

namespace whorl::detail {

constexpr char to_ascii_lower(char letter) noexcept {
  return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

constexpr bool is_ascii_control(char byte) noexcept {
  return static_cast<unsigned char>(byte) < ' ' || byte == '\x7f';
}

}  // namespace whorl::detail
