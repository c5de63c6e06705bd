#include <whorl/net/tcp_listener.hpp>

#include "io/open_file.hpp"

#include <netinet/tcp.h>

namespace whorl::net {

tcp_listener tcp_listener::bind(std::string_view address, std::uint16_t port,
                                listen_options options) {
  return bind(endpoint{address, port}, options);
}

tcp_listener tcp_listener::bind(const endpoint& local, listen_options options) {
  tcp_listener listener{
      open({local.native()->sa_family, SOCK_STREAM}, "bind", local.to_string()).take()};
  // So that a restarted server need not wait out its old connections. A port in use stays refused.
  listener.set_option(SOL_SOCKET, SO_REUSEADDR, 1);
  listener.set_option(IPPROTO_TCP, TCP_NODELAY, 1);  // Connections inherit it.
  listener.bind_to(local, options.ipv6_only, options.reuse_port);
  listener.start_listening(options.backlog);
  return listener;
}

tcp_listener tcp_listener::adopt(unique_fd listening) {
  tcp_listener listener{adopt_as(std::move(listening), {AF_INET, SOCK_STREAM, true})};
  listener.set_option(IPPROTO_TCP, TCP_NODELAY, 1);
  listener.file().rename(listener.local_endpoint().to_string());
  return listener;
}

tcp_stream tcp_listener::make_stream(int fd, const endpoint& peer) {
  tcp_stream accepted{own(fd, {AF_INET, SOCK_STREAM}, {}), peer};
  accepted.file().rename(peer.to_string());  // Only now, so that a throw closes the socket.
  return accepted;
}

bool tcp_listener::accept_operation::prepare() noexcept {
  data = peer_.native();
  return true;
}

outcome<tcp_stream> tcp_listener::accept_operation::finish() {
  if (outcome<std::size_t> accepted = conclude(); !accepted) {
    return accepted.take_error();
  }
  return make_stream(result, peer_);
}

}  // namespace whorl::net
