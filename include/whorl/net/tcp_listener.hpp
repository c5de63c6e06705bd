#pragma once

#include <whorl/net/basic_socket.hpp>
#include <whorl/net/endpoint.hpp>
#include <whorl/net/tcp_stream.hpp>

#include <cstdint>
#include <limits>
#include <string_view>

namespace whorl::net {

/// How `tcp_listener::bind` sets up its socket.
struct listen_options {
  /// How many connections may wait to be accepted. The system has a limit of its own.
  int backlog = std::numeric_limits<int>::max();

  /// Otherwise a listener on "::" takes IPv4 connections as well.
  bool ipv6_only = false;

  /// Lets other listeners that ask for it have the same port, and a share of the connections.
  bool reuse_port = false;
};

/// A socket that accepts TCP connections.
class tcp_listener : public basic_socket {
 public:
  class accept_operation;

  /// An empty listener.
  tcp_listener() = default;

  /// Listens on a numeric address; port 0 picks a free one. It needs no runtime. Throws
  /// `std::system_error`.
  static tcp_listener bind(std::string_view address, std::uint16_t port,
                           listen_options options = {});
  static tcp_listener bind(const endpoint& local, listen_options options = {});

  /// Takes over a listening socket, such as one from systemd, on the terms of
  /// `io::descriptor::adopt`. Throws `std::system_error`, also for another sort of descriptor.
  static tcp_listener adopt(unique_fd listening);

  using basic_socket::local_endpoint;

  /// The port that it has got.
  [[nodiscard]] std::uint16_t port() const { return local_endpoint().port(); }

  /// Waits for a connection, and gives its `tcp_stream`. Throws `std::system_error`. Cancelling it
  /// leaves the connection in the queue, or gives it.
  [[nodiscard]] accept_operation accept();

 private:
  using basic_socket::basic_socket;

  static tcp_stream make_stream(int fd, const endpoint& peer);
};

class tcp_listener::accept_operation final : public detail::io_operation<tcp_stream> {
  friend class tcp_listener;

  explicit accept_operation(detail::open_file& listener) noexcept
      : io_operation{&listener,
                     {.length = endpoint::native_capacity, .action = detail::verb::accept}} {}

  bool prepare() noexcept override;
  outcome<tcp_stream> finish() override;

  endpoint peer_;
};

inline tcp_listener::accept_operation tcp_listener::accept() {
  return accept_operation{file()};
}

}  // namespace whorl::net
