#include <whorl/net/udp_socket.hpp>

#include "support/descriptors.hpp"

namespace whorl::test {
namespace {

using net::udp_socket;

TEST_CASE("a datagram arrives with its sender, and says if it was cut") {
  udp_socket server = udp_socket::bind("127.0.0.1", 0);
  udp_socket client = udp_socket::bind("127.0.0.1", 0);
  const std::string sent = GENERATE("", "four", "longer");
  std::string room(4, '-');
  const net::datagram got = std::get<0>(run(
      each_worker_count(),
      when_all(server.receive_from(room_in(room)), client.send_to(sent, server.local_endpoint()))));
  CHECK(got.text() == sent.substr(0, 4));
  CHECK(got.is_truncated == (sent.size() > 4));
  CHECK(got.peer == client.local_endpoint());
}

TEST_CASE("batches keep each datagram apart, in order") {
  udp_socket server = udp_socket::bind("127.0.0.1", 0);
  udp_socket client = udp_socket::adopt(unique_fd{::socket(AF_INET, SOCK_DGRAM, 0)});
  const std::string bytes = patterned(40);
  std::vector<net::datagram> sent;
  for (std::size_t size = 1; size <= bytes.size(); ++size) {
    sent.push_back({std::as_bytes(std::span{bytes}).first(size), server.local_endpoint()});
  }
  runtime rt;
  CHECK(rt.block_on(client.send_some(sent)) == 32);
  CHECK(rt.block_on(client.send_some(std::span{sent}.subspan(32))) == 8);

  constexpr std::size_t share = 35;
  std::array<net::datagram, 16> batch;
  std::string room(batch.size() * share, '-');
  for (std::size_t size = 1; size <= bytes.size();) {
    for (const net::datagram& got : rt.block_on(server.receive_some(batch, room_in(room)))) {
      CHECK(got.text() == bytes.substr(0, std::min(size, share)));
      CHECK(got.is_truncated == (size++ > share));
      CHECK(got.peer.port() == client.port());
    }
  }
}

TEST_CASE("a connected socket sends without an address, and errors name the peer") {
  udp_socket server = udp_socket::bind("127.0.0.1", 0);
  const net::endpoint address = server.local_endpoint();
  runtime rt;
  udp_socket client = rt.block_on(udp_socket::connect(address));
  std::string room(8, '-');
  CHECK(rt.block_on(as_result(with_timeout(1ms, server.receive_from(room_in(room))))).error() ==
        std::errc::timed_out);
  rt.block_on(client.send("hello"));
  CHECK(rt.block_on(server.receive_from(room_in(room))).text() == "hello");

  CHECK_THROWS_WITH(rt.block_on(server.send_to(std::string(70'000, 'x'), client.local_endpoint())),
                    "write " + client.local_endpoint().to_string() + ": Message too long");
  // Connected elsewhere, the server keeps its port but is no longer there for the client.
  REQUIRE(::connect(server.native_handle(), address.native(), address.native_size()) == 0);
  rt.block_on(client.send("anybody?"));
  CHECK_THROWS_WITH(rt.block_on(client.receive_from(room_in(room))),
                    "read " + address.to_string() + ": Connection refused");
}

}  // namespace
}  // namespace whorl::test
