#include "connection.hpp"

#include <fcntl.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <unistd.h>

#include <cerrno>
#include <stdexcept>

#include "socket.hpp"

namespace bench {
namespace {

void require_tls(bool succeeded) {
  if (!succeeded) {
    const char* reason = ERR_reason_error_string(ERR_get_error());
    throw std::runtime_error{std::string{"TLS: "} +
                             (reason == nullptr ? "the connection ended" : reason)};
  }
}

// Every server gets the same version and cipher, whichever it would have preferred.
SSL_CTX* make_context() {
  SSL_CTX* context = SSL_CTX_new(TLS_client_method());
  require_tls(context != nullptr && SSL_CTX_load_verify_file(context, "cert.pem") == 1 &&
              SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION) == 1 &&
              SSL_CTX_set_ciphersuites(context, "TLS_AES_128_GCM_SHA256") == 1);
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER, nullptr);
  SSL_CTX_set_read_ahead(context, 1);
  return context;
}

}  // namespace

connection::connection(transport kind, std::uint16_t port)
    : socket_{checked(socket(AF_INET, kind == transport::udp ? SOCK_DGRAM : SOCK_STREAM, 0),
                      "socket")} {
  if (kind != transport::udp) {
    set_option(socket_, IPPROTO_TCP, TCP_NODELAY, 1);
    // No TIME_WAIT after closing: it would use up the ports, and slow whoever is measured next.
    set_option(socket_, IPPROTO_TCP, TCP_LINGER2, -1);
  }
  loopback server{port};
  checked(connect(socket_, server.data(), server.size()), "connect");
  if (kind == transport::tls) {
    shake_hands();
  }
  checked(fcntl(socket_, F_SETFL, O_NONBLOCK), "fcntl");
}

connection::~connection() {
  if (tls_) {
    SSL_shutdown(tls_.get());
  }
  close(socket_);
}

void connection::shake_hands() {
  static SSL_CTX* const context = make_context();
  tls_.reset(SSL_new(context));
  require_tls(tls_ && SSL_set_fd(tls_.get(), socket_) == 1 && SSL_connect(tls_.get()) == 1);
}

void connection::send(std::span<const char> message) {
  std::size_t count = 0;
  if (tls_) {
    require_tls(SSL_write_ex(tls_.get(), message.data(), message.size(), &count) == 1);
  } else {
    count = static_cast<std::size_t>(
        checked(::send(socket_, message.data(), message.size(), MSG_NOSIGNAL), "send"));
  }
  if (count != message.size()) {
    throw std::runtime_error{"a message does not fit the socket's buffer"};
  }
}

std::size_t connection::receive(std::span<char> buffer) {
  if (tls_) {
    std::size_t count = 0;
    require_tls(SSL_read_ex(tls_.get(), buffer.data(), buffer.size(), &count) == 1 ||
                SSL_get_error(tls_.get(), 0) == SSL_ERROR_WANT_READ);
    return count;
  }
  const ssize_t count = recv(socket_, buffer.data(), buffer.size(), 0);
  if (count == 0) {
    throw std::runtime_error{"the server closed a connection"};
  }
  return count < 0 && errno == EAGAIN ? 0 : static_cast<std::size_t>(checked(count, "recv"));
}

}  // namespace bench
