#include <whorl/tls.hpp>
#include <whorl/whorl.hpp>

#include "bench.hpp"

#include <array>

namespace tls_rows {
namespace {

whorl::task<> echo(whorl::net::tcp_stream peer, whorl::tls::server_context context) {
  whorl::tls::stream secure = co_await whorl::tls::accept(std::move(peer), std::move(context));
  std::array<std::byte, 4096> room;
  while (const std::size_t count = co_await secure.read_some(room)) {
    co_await secure.write_all(std::span{room}.first(count));
  }
}

bench::report tls_echo(bench::request request) {
  const whorl::tls::server_context context{whorl::tls::identity::from_files("cert.pem", "key.pem")};
  auto listener =
      whorl::net::tcp_listener::bind("127.0.0.1", static_cast<std::uint16_t>(request.size));
  bench::announce_port(listener.port());
  const auto handler = [&](whorl::net::tcp_stream peer) { return echo(std::move(peer), context); };
  whorl::run({.workers = request.workers}, whorl::net::serve(std::move(listener), handler));
  return {};
}

const bench::table rows{{"tls_echo", tls_echo}};

}  // namespace
}  // namespace tls_rows
