#pragma once

#include <whorl/core/fallible.hpp>
#include <whorl/net/basic_socket.hpp>
#include <whorl/net/endpoint.hpp>
#include <whorl/net/resolver.hpp>

#include <chrono>
#include <cstdint>
#include <string>

namespace whorl::net {

/// A TCP connection. `TCP_NODELAY` is on: what is written goes out at once.
class tcp_stream : public stream_socket {
 public:
  /// An empty stream.
  tcp_stream() = default;

  /// Connects to `peer`. Throws `std::system_error`. Cancelling it leaves no socket behind.
  static fallible<tcp_stream> connect(endpoint peer);

  /// The same for a host name or a numeric address; it also throws what `names` throws. A name's
  /// addresses race, IPv6 first, each with a head start of 250 ms on the next. If all fail, the
  /// message lists them.
  static fallible<tcp_stream> connect(std::string host, std::uint16_t port,
                                      resolver names = resolver{});

  /// Takes over a connected socket, on the terms of `io::descriptor::adopt`, and leaves its options
  /// as they are. Throws `std::system_error`, also for another sort of descriptor.
  static tcp_stream adopt(unique_fd connected);

  using basic_socket::local_endpoint;

  /// It is known even after the connection has been reset.
  [[nodiscard]] const endpoint& peer_endpoint() const noexcept { return peer_; }

  /// Off, the kernel holds small writes back until the earlier ones are acknowledged.
  void set_no_delay(bool on);

  /// Probes a peer that has been silent for `idle`, and ends the connection if it stays so for
  /// about as long again. Zero turns that off.
  void set_keep_alive(std::chrono::seconds idle);

  /// As `close`, but discards what has not been sent, and the peer gets `connection_reset`.
  void reset();

 private:
  friend class tcp_listener;

  tcp_stream(descriptor connected, const endpoint& peer) noexcept
      : stream_socket{std::move(connected)}, peer_{peer} {}

  endpoint peer_;
};

}  // namespace whorl::net
