// The program whose compilation is timed: an echo server.
#include <whorl/whorl.hpp>

whorl::task<> echo(whorl::net::tcp_stream peer) {
  while (auto data = co_await peer.receive()) {
    co_await peer.write_all(data.bytes());
  }
}

int main() {
  whorl::run(whorl::net::serve(whorl::net::tcp_listener::bind("127.0.0.1", 7000), echo));
}
