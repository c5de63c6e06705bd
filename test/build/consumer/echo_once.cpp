#include <whorl/whorl.hpp>

#include <string>

namespace {

whorl::task<> echo(whorl::net::tcp_stream peer) {
  while (auto data = co_await peer.receive()) {
    co_await peer.write_all(data.bytes());
  }
}

whorl::task<std::string> ask(std::uint16_t port, std::string text) {
  auto server = co_await whorl::net::tcp_stream::connect("127.0.0.1", port);
  co_await server.write_all(text);
  server.shutdown_write();
  std::string reply;
  while (auto data = co_await server.receive()) {
    reply.append(reinterpret_cast<const char*>(data.bytes().data()), data.bytes().size());
  }
  co_return reply;
}

}  // namespace

std::string echo_once(const std::string& text) {
  auto listener = whorl::net::tcp_listener::bind("127.0.0.1", 0);
  const std::uint16_t port = listener.port();
  whorl::runtime runtime;
  runtime.submit([&] { return whorl::net::serve(std::move(listener), echo); });
  return runtime.block_on(ask(port, text));
}
