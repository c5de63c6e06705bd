#pragma once

#include <whorl/base/result.hpp>

#include <cstdint>
#include <string>
#include <string_view>

namespace whorl::http {

/// An absolute http or https URL in normal form: ASCII only, the host in lower case, and no default
/// port, dot segment or fragment. It never changes, so any thread may read it.
class url {
 public:
  /// As `parse`, but throws `std::system_error`.
  explicit url(std::string_view text);

  /// Escapes spaces and bytes outside ASCII, and refuses control characters. The error is
  /// `errc::bad_url` or `errc::unsupported_scheme`.
  static result<url> parse(std::string_view text);

  /// Where a link or redirect from here leads, with the errors of `parse`.
  [[nodiscard]] result<url> resolve(std::string_view reference) const;

  /// "https://user:password@example.org:8443/a?b"
  [[nodiscard]] const std::string& text() const noexcept { return text_; }

  /// "https://example.org:8443/a?b", for messages and logs.
  [[nodiscard]] std::string without_credentials() const { return origin().append(target()); }

  /// "https://example.org:8443"
  [[nodiscard]] std::string origin() const;

  /// False for http.
  [[nodiscard]] bool is_https() const noexcept { return text_.starts_with("https"); }

  /// "example.org:8443"
  [[nodiscard]] std::string_view host_and_port() const noexcept { return part(host_, target_); }

  /// "example.org". An IPv6 address has its brackets.
  [[nodiscard]] std::string_view host() const noexcept { return part(host_, host_end_); }

  /// 8443, or else the scheme's default.
  [[nodiscard]] std::uint16_t port() const noexcept;

  /// "/a?b"
  [[nodiscard]] std::string_view target() const noexcept { return part(target_, text_.size()); }

  friend bool operator==(const url&, const url&) = default;

 private:
  url() = default;

  static result<url> combine(const url* base, std::string_view reference);

  [[nodiscard]] std::string_view part(std::size_t from, std::size_t to) const noexcept {
    return std::string_view{text_}.substr(from, to - from);
  }

  std::string text_;
  // Positions in `text_`.
  std::size_t host_ = 0;
  std::size_t host_end_ = 0;
  std::size_t target_ = 0;
};

}  // namespace whorl::http
