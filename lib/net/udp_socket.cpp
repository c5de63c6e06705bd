#include <whorl/net/udp_socket.hpp>

#include "io/open_file.hpp"

namespace whorl::net {

udp_socket udp_socket::bind(std::string_view address, std::uint16_t port, udp_options options) {
  return bind(endpoint{address, port}, options);
}

udp_socket udp_socket::bind(const endpoint& local, udp_options options) {
  udp_socket made{open({local.native()->sa_family, SOCK_DGRAM}, "bind", local.to_string()).take()};
  made.bind_to(local, options.ipv6_only, options.reuse_port);
  return made;
}

fallible<udp_socket> udp_socket::connect(endpoint peer) {
  outcome<descriptor> opened =
      open({peer.native()->sa_family, SOCK_DGRAM}, "connect", peer.to_string());
  if (!opened) {
    co_return opened.take_error();
  }
  udp_socket made{std::move(*opened)};
  outcome<> connected = co_await attempt(made.connect_to(peer.native(), peer.native_size()));
  if (!connected) {
    co_return connected.take_error();
  }
  co_return std::move(made);
}

udp_socket udp_socket::adopt(unique_fd socket) {
  udp_socket made{adopt_as(std::move(socket), {AF_INET, SOCK_DGRAM})};
  made.file().rename(made.local_endpoint().to_string());
  return made;
}

}  // namespace whorl::net
