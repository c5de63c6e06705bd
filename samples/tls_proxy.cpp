// Terminates TLS, and relays each connection to an upstream over plain TCP, until SIGINT or
// SIGTERM.

#include <whorl/tls.hpp>
#include <whorl/whorl.hpp>

#include <CLI/CLI.hpp>

#include <csignal>
#include <iostream>

namespace {

using whorl::net::tcp_stream;
using seconds = std::chrono::duration<double>;

struct settings {
  std::string host = "127.0.0.1";
  std::uint16_t port = 8443;
  std::string upstream_host = "127.0.0.1";
  std::uint16_t upstream_port = 0;
  std::string certificate;
  std::string key;
  double handshake_timeout = 10;
  double connect_timeout = 10;
  double idle_timeout = 300;
  double grace = 10;
  std::size_t max_connections = 10'000;
  std::size_t workers = 0;
};

whorl::clock::duration to_duration(double length) {
  return std::chrono::ceil<whorl::clock::duration>(seconds{length});
}

class proxy {
 public:
  explicit proxy(settings chosen)
      : settings_{std::move(chosen)},
        context_{whorl::tls::identity::from_files(settings_.certificate, settings_.key)} {}

  whorl::task<> serve_until_signal() const {
    whorl::io::signal_set stop{SIGINT, SIGTERM};
    auto listener = whorl::net::tcp_listener::bind(settings_.host, settings_.port);
    std::cout << "listening on " << listener.local_endpoint().to_string() << '\n' << std::flush;

    // The signal wins the race, which cancels the server: it stops accepting, and the connections
    // that are open have the grace period to finish.
    const auto handler = [this](tcp_stream peer) { return serve(std::move(peer)); };
    const whorl::net::serve_options options{.max_connections = settings_.max_connections,
                                            .grace = to_duration(settings_.grace)};
    co_await whorl::race(stop.wait(), whorl::net::serve(std::move(listener), handler, options));
  }

 private:
  /// If anything fails, the client gets no `close_notify`, and so can tell that it was cut off.
  whorl::task<> serve(tcp_stream peer) const {
    const std::string client_name = peer.name();
    const char* stage = "handshake";
    try {
      whorl::tls::stream client = co_await whorl::with_timeout(
          seconds{settings_.handshake_timeout}, whorl::tls::accept(std::move(peer), context_));

      stage = "upstream";
      tcp_stream upstream = co_await whorl::with_timeout(
          seconds{settings_.connect_timeout},
          tcp_stream::connect(settings_.upstream_host, settings_.upstream_port));

      stage = "relay";
      co_await whorl::io::relay(client, upstream, to_duration(settings_.idle_timeout));
    } catch (const std::system_error& error) {
      std::cerr << client_name + ": " + stage + ": " + error.what() + '\n';
    }
  }

  settings settings_;
  whorl::tls::server_context context_;
};

void describe_options(CLI::App& app, settings& chosen) {
  app.add_option("--cert", chosen.certificate, "The certificate chain, in PEM")->required();
  app.add_option("--key", chosen.key, "Its private key, in PEM")->required();
  app.add_option("--upstream-port", chosen.upstream_port, "The upstream's port")->required();
  app.add_option("--workers", chosen.workers, "Threads; by default, one for each processor");

  app.option_defaults()->always_capture_default();
  app.add_option("--upstream-host", chosen.upstream_host, "The upstream's name or address");
  app.add_option("--host", chosen.host, "The numeric address to listen on");
  app.add_option("--port", chosen.port, "The port; 0 picks a free one");
  app.add_option("--max-connections", chosen.max_connections, "Further clients wait their turn")
      ->check(CLI::Range(1, 1'000'000'000));

  const auto add_seconds = [&app](const char* name, double& length, const char* purpose) {
    app.add_option(name, length, purpose)->check(CLI::Range(0.001, 1e9));
  };
  add_seconds("--handshake-timeout", chosen.handshake_timeout, "Seconds for a client's handshake");
  add_seconds("--connect-timeout", chosen.connect_timeout, "Seconds to reach the upstream");
  add_seconds("--idle-timeout", chosen.idle_timeout, "Seconds with nothing sent either way");
  add_seconds("--grace", chosen.grace, "Seconds for open connections after a signal");
}

}  // namespace

int main(int argc, char** argv) try {
  settings chosen;
  CLI::App app{"A proxy that terminates TLS."};
  describe_options(app, chosen);
  CLI11_PARSE(app, argc, argv);

  const proxy server{chosen};
  whorl::run({.workers = chosen.workers}, server.serve_until_signal());
} catch (const std::exception& error) {
  std::cerr << "tls_proxy: " << error.what() << '\n';
  return 1;
}
