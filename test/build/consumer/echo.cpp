#include "echo.hpp"

#include <whorl/whorl.hpp>

#include <string>

static_assert(WHORL_VERSION >= 100);

namespace {

whorl::task<> echo(whorl::net::tcp_stream peer) {
  while (auto data = co_await peer.receive()) {
    co_await peer.write_all(data.bytes());
  }
}

whorl::task<> ask(std::uint16_t port, std::string text, whorl::channel<bool> verdicts) {
  auto server = co_await whorl::net::tcp_stream::connect("127.0.0.1", port);
  co_await server.write_all(text);
  server.shutdown_write();
  std::string reply;
  while (auto data = co_await server.receive()) {
    reply.append(reinterpret_cast<const char*>(data.bytes().data()), data.bytes().size());
  }
  co_await verdicts.send(reply == text);
}

whorl::task<bool> ask_twice(std::uint16_t port) {
  const whorl::channel<bool> verdicts{2};
  co_await whorl::when_all(ask(port, "there", verdicts), ask(port, "and back", verdicts));
  const auto first = co_await verdicts.receive();
  const auto second = co_await verdicts.receive();
  co_return first == true && second == true;
}

}  // namespace

bool echoes() {
  auto listener = whorl::net::tcp_listener::bind("127.0.0.1", 0);
  const std::uint16_t port = listener.port();
  whorl::runtime runtime{{.workers = 2}};
  runtime.submit([&] { return whorl::net::serve(std::move(listener), echo); });
  return runtime.block_on(ask_twice(port));
}
