#pragma once

#include "testing/virtual_socket.hpp"

#include <cstddef>
#include <list>
#include <vector>

namespace whorl::detail {

class virtual_udp final : public virtual_socket {
 public:
  virtual_udp(virtual_network& network, int version, const ip_address& place) noexcept
      : virtual_socket{network, version, SOCK_DGRAM, place} {}

  int connect(const socket_address& target) override;
  int read(msghdr& message) override;
  int write(const msghdr& message) override;

  [[nodiscard]] bool is_readable() const noexcept override {
    return !inbox_.empty() || was_refused_;
  }
  [[nodiscard]] bool is_writable() const noexcept override { return true; }
  [[nodiscard]] bool takes_strangers() const noexcept override { return true; }

 private:
  struct datagram {
    socket_address sender;
    socket_address target;
    std::vector<std::byte> bytes;

    /// Even an empty one takes room.
    [[nodiscard]] std::size_t weight() const noexcept { return bytes.size() + 1; }
  };

  void send(datagram sent);
  void deliver(datagram arrived);

  std::list<datagram> inbox_;
  std::size_t inbox_weight_ = 0;
  /// The network has said that nobody is at the remote address, and no call has reported it yet.
  bool was_refused_ = false;
};

}  // namespace whorl::detail
