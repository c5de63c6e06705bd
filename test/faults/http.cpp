#include "faults/sweep.hpp"

#include <whorl/http.hpp>

namespace whorl::test {
namespace {

/// Gives the first request a whole response, and the second a head without its body.
task<> answer_requests(net::tcp_listener& listener) {
  std::array<net::tcp_stream, 2> peers;
  for (net::tcp_stream& peer : peers) {
    peer = co_await listener.accept();
    io::buffered_reader input{peer};
    co_await input.read_until("\r\n\r\n");
    co_await peer.write_all("HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 5\r\n\r\n");
    if (&peer == peers.data()) {
      co_await peer.write_all("whole");
    }
  }
  co_await forever();
}

task<> fetch_and_abandon(std::string url) {
  const http::client client;
  const http::response got = co_await client.get(url);
  verify(got.status == 200 && got.body == "whole", "a response arrives whole");
  const http::response_stream abandoned = co_await client.open(url);
}

task<> make_requests() {
  auto listener = net::tcp_listener::bind("127.0.0.1", 0);
  task<> client = fetch_and_abandon("http://" + listener.local_endpoint().to_string());
  co_await race(answer_requests(listener), std::move(client));
}

TEST_CASE("a request is answered or aborted, or the fault is named") {
  sweep(scenario{make_requests}, {no_memory, no_descriptor}, {no_watches});
}

}  // namespace
}  // namespace whorl::test
