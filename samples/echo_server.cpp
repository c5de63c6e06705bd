// Sends back whatever its clients send, until SIGINT or SIGTERM.

#include <whorl/whorl.hpp>

#include <CLI/CLI.hpp>

#include <csignal>
#include <iostream>

namespace {

using namespace std::chrono_literals;

whorl::task<> echo(whorl::net::tcp_stream peer) {
  while (auto data = co_await peer.receive()) {
    co_await peer.write_all(data.bytes());
  }
}

whorl::task<> serve_until_signal(whorl::net::tcp_listener listener) {
  whorl::io::signal_set stop{SIGINT, SIGTERM};
  std::cout << "listening on " << listener.local_endpoint().to_string() << '\n' << std::flush;

  // The signal wins the race, which cancels the server: its clients get a second to finish.
  co_await whorl::race(stop.wait(), whorl::net::serve(std::move(listener), echo, {.grace = 1s}));
}

}  // namespace

int main(int argc, char** argv) try {
  std::string host = "127.0.0.1";
  std::uint16_t port = 7000;
  std::size_t workers = 0;

  CLI::App app{"A TCP echo server."};
  app.add_option("--host", host, "The numeric address to listen on")->capture_default_str();
  app.add_option("--port", port, "The port; 0 picks a free one")->capture_default_str();
  app.add_option("--workers", workers, "Threads; 0 is one a processor")->check(CLI::Range(0, 1024));
  CLI11_PARSE(app, argc, argv);

  whorl::run({.workers = workers}, serve_until_signal(whorl::net::tcp_listener::bind(host, port)));
} catch (const std::exception& error) {
  std::cerr << "echo_server: " << error.what() << '\n';
  return 1;
}
