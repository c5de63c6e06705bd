#pragma once

#include <whorl/net/resolver.hpp>

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>

namespace whorl::http {

/// What holds for all the requests of a `client`.
struct client_options {
  /// The most bytes of a body that is read whole, counted after decompression.
  std::size_t max_body_size = std::size_t{64} << 20U;

  /// How many redirects a request may follow. With zero, a redirect is given as the response.
  std::size_t max_redirects = 10;

  /// Sent unless a request has a `User-Agent` of its own.
  std::string user_agent = "whorl";

  /// A PEM file of the certificate authorities to trust, in place of the system's. It holds for
  /// an HTTPS proxy too.
  std::filesystem::path ca_file{};

  /// Accepts any certificate from a server, so that whoever is on the path can read everything.
  bool insecure_skip_verification = false;

  /// The proxy for all requests, such as "http://proxy:3128", or "" for none. If it is not set, the
  /// environment's `http_proxy`, `https_proxy`, `all_proxy` and `no_proxy` decide, except that
  /// loopback is always reached directly.
  std::optional<std::string> proxy{};

  /// Finds the hosts that are reached directly. Its answers are kept for up to a minute.
  net::resolver resolver{};
};

}  // namespace whorl::http
