#pragma once

#include <whorl/tls/credentials.hpp>

#include "tls/openssl.hpp"

#include <vector>

namespace whorl::detail {

/// An OpenSSL context, and what its callbacks read. Every connection keeps it alive.
struct tls_settings {
  openssl_ptr<SSL_CTX> context;
  std::vector<tls::identity> identities;
  /// As on the wire: each name follows its length.
  std::vector<unsigned char> protocols;
};

}  // namespace whorl::detail
