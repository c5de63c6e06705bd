#include <whorl/whorl.hpp>

#include "bench.hpp"

#include <array>
#include <vector>

namespace udp_rows {
namespace {

whorl::task<> echo_datagrams(whorl::net::udp_socket socket) {
  std::array<whorl::net::datagram, 32> batch;
  std::vector<std::byte> room(batch.size() * 4096);
  bench::announce_port(socket.port());
  for (;;) {
    std::span<whorl::net::datagram> unsent = co_await socket.receive_some(batch, room);
    while (!unsent.empty()) {
      const std::size_t sent = co_await socket.send_some(unsent);
      unsent = unsent.subspan(sent);
    }
  }
}

bench::report udp_echo(bench::request request) {
  const auto port = static_cast<std::uint16_t>(request.size);
  whorl::run({.workers = request.workers},
             echo_datagrams(whorl::net::udp_socket::bind("127.0.0.1", port)));
  return {};
}

const bench::table rows{{"udp_echo", udp_echo}};

}  // namespace
}  // namespace udp_rows
