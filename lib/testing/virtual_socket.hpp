#pragma once

#include "testing/address.hpp"
#include "testing/virtual_network.hpp"

#include <sys/socket.h>

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <utility>

namespace whorl::detail {

/// What simulated TCP and UDP sockets share. A member that gives an `int` gives what the system
/// call would, or minus its `errno`; `-EAGAIN` means to try again once the socket has been stirred.
class virtual_socket : public std::enable_shared_from_this<virtual_socket> {
 public:
  /// `kind` is `SOCK_STREAM` or `SOCK_DGRAM`.
  virtual_socket(virtual_network& network, int version, int kind, const ip_address& place) noexcept
      : family{version},
        type{kind},
        local{ip_address::wildcard(version == AF_INET6)},
        network_{&network},
        host_{place.host()} {}
  virtual_socket(const virtual_socket&) = delete;
  virtual_socket& operator=(const virtual_socket&) = delete;
  virtual ~virtual_socket() = default;

  int bind(const socket_address& wanted);
  virtual int connect(const socket_address& target) = 0;
  virtual int read(msghdr& message) = 0;
  virtual int write(const msghdr& message) = 0;
  virtual void close() { network_->unbind(*this); }

  [[nodiscard]] virtual bool is_readable() const noexcept = 0;
  [[nodiscard]] virtual bool is_writable() const noexcept = 0;

  /// Whether a packet from a new sender may be for this socket.
  [[nodiscard]] virtual bool takes_strangers() const noexcept = 0;

  [[nodiscard]] bool is_at(const ip_address& target) const noexcept;
  [[nodiscard]] bool clashes_with(const virtual_socket& on_same_port) const noexcept;
  [[nodiscard]] int option(int level, int name) const noexcept;

  int family;
  int type;
  /// Negative until a task has the socket.
  int fd = -1;
  /// The port is zero until it is bound.
  socket_address local;
  std::optional<socket_address> remote;
  /// By level and name. Most are only remembered.
  std::map<std::pair<int, int>, int> options;

 protected:
  [[nodiscard]] virtual_network& network() const noexcept { return *network_; }
  void stir() const { network_->stir(fd); }

  /// Binds a socket that is not bound yet, and gives the address from which it sends to `target`.
  std::optional<socket_address> source_for(const socket_address& target);

  static std::size_t size_of(const msghdr& message) noexcept;

  /// The first `count` bytes of the message.
  static std::vector<std::byte> gather(const msghdr& message, std::size_t count);

  /// Copies as many of the bytes as fit into the message, and says how many.
  static std::size_t scatter(std::span<const std::byte> bytes, const msghdr& message) noexcept;

 private:
  virtual_network* network_;
  ip_address host_;
};

}  // namespace whorl::detail
