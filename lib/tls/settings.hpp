#pragma once

#include <whorl/tls/context.hpp>

#include "tls/openssl.hpp"
#include "tls/session_cache.hpp"

#include <memory>
#include <vector>

namespace whorl::detail {

/// An OpenSSL context, and what its callbacks read. Every connection keeps it alive.
struct tls_settings {
  openssl_ptr<SSL_CTX> context;
  std::vector<tls::identity> identities;
  /// As on the wire: each name follows its length.
  std::vector<unsigned char> protocols;
  /// Null for a server, and for a client that does not resume.
  std::unique_ptr<tls_session_cache> sessions;
};

/// What is inside the public types.
struct tls_access {
  static const auto& settings_of(const auto& shared) noexcept { return shared.settings_; }
  static const auto* parsed(const auto& credentials) noexcept { return credentials.parsed_.get(); }
};

}  // namespace whorl::detail
