#pragma once

#include <system_error>
#include <type_traits>

namespace whorl::tls {

/// The errors of TLS. The message of each exception adds OpenSSL's reason.
enum class errc {
  /// The transport ended without the peer's `close_notify`, so the data may have been cut short.
  truncated = 1,
  /// The peer has no certificate that leads to a trusted authority.
  untrusted_certificate,
  /// The peer's certificate has expired, or is not valid yet.
  expired_certificate,
  /// The server's certificate is for another name.
  wrong_host,
  /// The peer refused the connection, shares no version or cipher, or does not speak TLS.
  protocol_error,
  /// One of our own certificates or keys cannot be used.
  bad_credentials,
};

/// Lets an `errc` be compared with a `std::error_code`.
std::error_code make_error_code(errc code) noexcept;

}  // namespace whorl::tls

template <>
struct std::is_error_code_enum<whorl::tls::errc> : std::true_type {};
