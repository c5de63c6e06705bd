#pragma once

#include <system_error>
#include <type_traits>

namespace whorl::http {

/// Why a request got no response. A failure to connect has the system's code instead, such as
/// `std::errc::connection_refused`, and a failed lookup its `net::dns_errc`. An HTTP error status
/// is no error.
enum class errc {
  bad_url = 1,
  /// The URL, or a redirect, is neither http nor https.
  unsupported_scheme,
  /// The method or a header cannot be sent as it is, or a body is not of its stated size.
  bad_request,
  /// The server's certificate is not trusted, has expired or names another host.
  untrusted_certificate,
  tls_failed,
  /// The connection ended or broke before the whole response had come.
  connection_lost,
  /// The response is not HTTP, has too many headers or cannot be decompressed.
  bad_response,
  body_too_large,
  too_many_redirects,
  /// Anything else. The message has libcurl's account of it.
  transfer_failed,
};

/// Lets an `errc` be compared with a `std::error_code`.
std::error_code make_error_code(errc code) noexcept;

}  // namespace whorl::http

template <>
struct std::is_error_code_enum<whorl::http::errc> : std::true_type {};
