#include <whorl/net/tcp_stream.hpp>

#include "io/open_file.hpp"
#include "net/socket_calls.hpp"

#include <netinet/tcp.h>

#include <algorithm>

namespace whorl::net {

fallible<tcp_stream> tcp_stream::connect(endpoint peer) {
  outcome<descriptor> opened =
      open({peer.native()->sa_family, SOCK_STREAM}, "connect", peer.to_string());
  if (!opened) {
    co_return opened.take_error();
  }
  tcp_stream stream{std::move(*opened), peer};
  stream.set_no_delay(true);
  outcome<> connected = co_await attempt(stream.connect_to(peer.native(), peer.native_size()));
  if (!connected) {
    co_return connected.take_error();
  }
  co_return std::move(stream);
}

tcp_stream tcp_stream::adopt(unique_fd connected) {
  tcp_stream stream{adopt_as(std::move(connected), {AF_INET, SOCK_STREAM}), {}};
  stream.check(detail::socket_calls::current().peer_address(
                   stream.native_handle(), stream.peer_.native(), endpoint::native_capacity),
               "adopt");
  stream.file().rename(stream.peer_.to_string());
  return stream;
}

void tcp_stream::set_no_delay(bool on) {
  set_option(IPPROTO_TCP, TCP_NODELAY, static_cast<int>(on));
}

void tcp_stream::set_keep_alive(std::chrono::seconds idle) {
  constexpr int probes = 3;
  constexpr std::chrono::seconds longest{32'767};  // The kernel's limit.
  const auto seconds = static_cast<int>(std::clamp(idle, {}, longest).count());
  if (seconds != 0) {
    set_option(IPPROTO_TCP, TCP_KEEPIDLE, seconds);
    set_option(IPPROTO_TCP, TCP_KEEPINTVL, std::max(seconds / probes, 1));
    set_option(IPPROTO_TCP, TCP_KEEPCNT, probes);
  }
  set_option(SOL_SOCKET, SO_KEEPALIVE, static_cast<int>(seconds != 0));
}

void tcp_stream::reset() {
  const linger not_at_all{.l_onoff = 1, .l_linger = 0};
  check(detail::socket_calls::current().set_option(native_handle(), SOL_SOCKET, SO_LINGER,
                                                   &not_at_all, sizeof not_at_all),
        "reset");
  close();
}

}  // namespace whorl::net
