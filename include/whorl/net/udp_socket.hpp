#pragma once

#include <whorl/core/fallible.hpp>
#include <whorl/io/bytes.hpp>
#include <whorl/net/basic_socket.hpp>
#include <whorl/net/datagram.hpp>
#include <whorl/net/endpoint.hpp>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace whorl::net {

/// How `udp_socket::bind` sets up its socket.
struct udp_options {
  /// Otherwise a socket on "::" takes IPv4 datagrams as well.
  bool ipv6_only = false;

  /// Lets other sockets that ask for it have the same port, and a share of the senders.
  bool reuse_port = false;
};

/// A UDP socket. Operations throw `std::system_error`. A cancelled one has done nothing, or gives
/// its result.
class udp_socket : public basic_socket {
 public:
  /// An empty socket.
  udp_socket() = default;

  /// A socket at a numeric address; port 0 picks a free one. It needs no runtime.
  static udp_socket bind(std::string_view address, std::uint16_t port, udp_options options = {});
  static udp_socket bind(const endpoint& local, udp_options options = {});

  /// A socket on a free port that talks to `peer` alone. It can `send`, and its operations throw
  /// `connection_refused` after the network has said that nobody is there.
  static fallible<udp_socket> connect(endpoint peer);

  /// Takes over a socket, on the terms of `io::descriptor::adopt`. Throws for another sort.
  static udp_socket adopt(unique_fd socket);

  using basic_socket::local_endpoint;

  /// The port that it has got.
  [[nodiscard]] std::uint16_t port() const { return local_endpoint().port(); }

  /// Waits for a `datagram`, whose bytes are in `room`.
  [[nodiscard]] detail::receive_datagram_operation receive_from(std::span<std::byte> room) {
    return {file(), room};
  }

  /// Sends one datagram. One that is too long throws `message_size`.
  [[nodiscard]] detail::send_datagram_operation send_to(std::span<const std::byte> bytes,
                                                        const endpoint& receiver) {
    return {file(), bytes, receiver};
  }
  [[nodiscard]] detail::send_datagram_operation send_to(std::string_view text,
                                                        const endpoint& receiver) {
    return send_to(detail::bytes_of(text), receiver);
  }

  /// The same, to the peer of a connected socket.
  [[nodiscard]] detail::send_datagram_operation send(std::span<const std::byte> bytes) {
    return {file(), bytes, std::nullopt};
  }
  [[nodiscard]] detail::send_datagram_operation send(std::string_view text) {
    return send(detail::bytes_of(text));
  }

  /// Waits for a datagram, takes up to 32 in one system call, and gives the part of `batch` that it
  /// has filled. `room` is shared evenly among all elements of `batch`.
  [[nodiscard]] detail::receive_batch_operation receive_some(std::span<datagram> batch,
                                                             std::span<std::byte> room) {
    return {file(), batch, room};
  }

  /// Sends the first of `batch`, and up to 31 more in the same system call, and gives how many it
  /// has sent. It throws only for the first.
  [[nodiscard]] detail::send_batch_operation send_some(std::span<const datagram> batch) {
    return {file(), batch};
  }

 private:
  using basic_socket::basic_socket;
};

}  // namespace whorl::net
