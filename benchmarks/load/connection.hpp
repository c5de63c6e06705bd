#pragma once

#include <openssl/ssl.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

namespace bench {

enum class transport { tcp, tls, udp };

/// A connected socket to a port of 127.0.0.1, which never waits once it is made.
class connection {
 public:
  /// Connects. For TLS, it shakes hands too, and trusts `cert.pem` of the working directory alone.
  connection(transport kind, std::uint16_t port);
  connection(const connection&) = delete;
  connection& operator=(const connection&) = delete;
  ~connection();

  int descriptor() const { return socket_; }

  /// Sends a whole message, or throws.
  void send(std::span<const char> message);

  /// Returns how many bytes arrived, which may be none. Throws if the server closed its end.
  std::size_t receive(std::span<char> buffer);

 private:
  void shake_hands();

  int socket_;
  std::unique_ptr<SSL, decltype(&SSL_free)> tls_{nullptr, SSL_free};
};

}  // namespace bench
