#pragma once

#include <whorl/http/header_list.hpp>
#include <whorl/http/url.hpp>

#include <cstdint>
#include <string>

namespace whorl::http {

/// The protocol that a response came by.
enum class version : std::uint8_t { http_1_0, http_1_1, http_2 };

/// All of a response that comes before its body.
struct response_head {
  /// From 200 up: interim responses are passed over.
  int status;

  /// Where the response came from, after any redirects.
  http::url url;

  /// As the server sent them: `Content-Length` and `Content-Encoding` tell of the body before it
  /// was decompressed.
  header_list headers;

  /// Over TLS, HTTP/2 if the server offers it.
  http::version version;

  /// Whether the status is from 200 to 299.
  [[nodiscard]] bool ok() const noexcept { return status / 100 == 2; }

  /// Whether the status is 301, 302, 303, 307 or 308, and there is a `Location`.
  [[nodiscard]] bool is_redirect() const noexcept {
    return ((status >= 301 && status <= 303) || status == 307 || status == 308) &&
           headers.find("location");
  }
};

/// A response that has been read whole. A plain value.
struct response : response_head {
  /// Decompressed.
  std::string body;
};

}  // namespace whorl::http
