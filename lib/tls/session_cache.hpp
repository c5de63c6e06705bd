#pragma once

#include "tls/openssl.hpp"

#include <mutex>
#include <string>
#include <unordered_map>

namespace whorl::detail {

/// The latest session with each host, for a client to resume. Any thread may use it.
///
/// It keeps and gives out copies, since OpenSSL spoils the session of a connection that ends
/// without a `close_notify`.
class tls_session_cache {
 public:
  /// Does nothing if there is no memory.
  void keep(const std::string& host, const SSL_SESSION& session) noexcept;

  /// Null if there is none. A ticket of TLS 1.3 is given once: using it again would let an observer
  /// link the two connections.
  openssl_ptr<SSL_SESSION> take(const std::string& host);

 private:
  std::mutex mutex_;
  std::unordered_map<std::string, openssl_ptr<SSL_SESSION>> by_host_;
};

}  // namespace whorl::detail
