#pragma once

#include <whorl/tls/credentials.hpp>

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace whorl {
namespace detail {

struct tls_settings;

}  // namespace detail

namespace tls {

/// How a client checks servers, and what it offers them.
struct client_options {
  /// What the server's certificate must lead to.
  authorities trusted = authorities::system();

  /// Application protocols to offer (ALPN), best first: "h2", "http/1.1".
  std::vector<std::string> protocols{};

  /// For servers that ask for a client's certificate.
  std::optional<tls::identity> identity{};

  /// Keeps the latest session with each of 1,024 hosts, to shorten the next handshake. That lets a
  /// server tell that two connections have one client.
  bool resumes_sessions = true;

  /// Accepts any certificate for any name, so that whoever is on the path can read everything.
  bool insecure_skip_verification = false;
};

/// What a server presents to clients, and asks of them.
struct server_options {
  /// A client gets the first whose certificate is for the name that it asks for (SNI), or else the
  /// first of all.
  std::vector<identity> identities{};

  /// Application protocols (ALPN), best first. A client that offers only others is refused.
  std::vector<std::string> protocols{};

  /// If set, every client must have a certificate that leads to one of these.
  std::optional<authorities> client_authorities{};
};

/// What the connections of a client share. It is dear to make and cheap to copy, and any thread may
/// use it. It speaks TLS 1.2 and later, and never renegotiates.
class client_context {
 public:
  /// Trusts the system's authorities, which takes some tens of milliseconds.
  client_context() : client_context{client_options{}} {}

  /// Throws `errc::bad_credentials` for an identity that OpenSSL finds too weak, and `usage_error`
  /// for a protocol name that is empty or over 255 bytes.
  explicit client_context(const client_options& options);

 private:
  friend struct detail::tls_access;

  std::shared_ptr<const detail::tls_settings> settings_;
};

/// What the connections of a server share, on the terms of `client_context`.
class server_context {
 public:
  /// Serves one identity.
  explicit server_context(const identity& only)
      : server_context{server_options{.identities = {only}}} {}

  /// Throws as `client_context` does, and `usage_error` if there is no identity.
  explicit server_context(const server_options& options);

 private:
  friend struct detail::tls_access;

  std::shared_ptr<const detail::tls_settings> settings_;
};

}  // namespace tls
}  // namespace whorl
