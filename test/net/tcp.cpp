#include <whorl/net/tcp_listener.hpp>

#include "support/descriptors.hpp"
#include "support/interruption.hpp"

#include <fcntl.h>
#include <netinet/tcp.h>

namespace whorl::test {
namespace {

using net::tcp_listener;
using net::tcp_stream;

/// The client's end and the server's.
std::tuple<tcp_stream, tcp_stream> connect_pair(runtime& rt, tcp_listener& listener) {
  return rt.block_on(when_all(tcp_stream::connect(listener.local_endpoint()), listener.accept()));
}

TEST_CASE("an address prints as it was written") {
  CHECK(net::endpoint{"192.0.2.7", 80}.to_string() == "192.0.2.7:80");
  CHECK(net::endpoint{"2001:db8::1", 443}.to_string() == "[2001:db8::1]:443");
  CHECK(net::endpoint{"fe80::1%lo", 1} == net::endpoint{"fe80::1%1", 1});
  CHECK(net::endpoint{"fe80::1%1", 1} != net::endpoint{"fe80::1", 1});
  CHECK(net::endpoint{"127.0.0.1", 1} != net::endpoint{"127.0.0.1", 2});
  CHECK(net::endpoint{"::", 0} != net::endpoint{});
}

TEST_CASE("a malformed address is refused by name") {
  const std::string address =
      GENERATE("", "127.0.0", "127.0.0.256", "127.0.0.1:80", "[::1]", "::1%", "::1%nowhere", "a b");
  CHECK_THROWS_WITH(tcp_listener::bind(address, 0),
                    mentions('"' + address + "\" is not a numeric"));
  CHECK_FALSE(net::endpoint::parse(std::string_view{"127.0.0.1\0x", 11}, 0));
}

TEST_CASE("a taken port and a refused connection name the address and the cause") {
  tcp_listener listener = tcp_listener::bind("127.0.0.1", 0);
  const net::endpoint address = listener.local_endpoint();
  CHECK_THROWS_WITH(tcp_listener::bind(address),
                    "bind " + address.to_string() + ": Address already in use");
  // Shutting a listener down keeps its port from others only if it was asked for by number.
  listener.close();
  listener = tcp_listener::bind(address);
  REQUIRE(::shutdown(listener.native_handle(), SHUT_RD) == 0);
  CHECK_THROWS_WITH(run(tcp_stream::connect("127.0.0.1", address.port())),
                    "connect " + address.to_string() + ": Connection refused");
}

TEST_CASE("a connection carries bytes each way, and one way after a half-close") {
  const each_ring ring;
  const std::string host = GENERATE("127.0.0.1", "::1");
  tcp_listener listener;
  if (const std::error_code code =
          code_thrown_by([&] { listener = tcp_listener::bind(host, 0); })) {
    REQUIRE(host == "::1");
    WARN("This machine has no IPv6 loopback: " << code.message());
    return;
  }
  runtime rt{each_worker_count()};
  auto [client, server] = connect_pair(rt, listener);
  CHECK(server.peer_endpoint() == client.local_endpoint());
  CHECK(client.peer_endpoint().address() == host);
  for (const tcp_stream* const end : {&client, &server}) {
    CHECK(end->get_option(IPPROTO_TCP, TCP_NODELAY) == 1);
    CHECK(::fcntl(end->native_handle(), F_GETFD) == FD_CLOEXEC);
  }

  // The last bytes and the end arrive together, while the server is waiting.
  handle<std::string> request = rt.submit([&end = server] { return receive_all(end); });
  rt.block_on(sleep_for(1ms));
  client.set_option(IPPROTO_TCP, TCP_CORK, 1);
  rt.block_on(client.write_all("request"));
  client.shutdown_write();
  CHECK(request.get() == "request");

  const std::string reply = patterned(1'000'000);
  server.set_option(SOL_SOCKET, SO_SNDBUF, 100'000);
  const auto both =
      rt.block_on(when_all(receive_all(client, reply.size()), server.write_all(reply)));
  CHECK(bool{std::get<0>(both) == reply});
}

TEST_CASE("a reset is an error that names the peer") {
  tcp_listener listener = tcp_listener::bind("127.0.0.1", 0);
  runtime rt;
  auto [client, server] = connect_pair(rt, listener);
  const std::string peer = client.local_endpoint().to_string();
  client.reset();
  CHECK_THROWS_WITH(rt.block_on(server.receive()), "read " + peer + ": Connection reset by peer");
  CHECK_NOTHROW(server.shutdown_write());
}

TEST_CASE("options reach the socket") {
  tcp_listener listener = tcp_listener::bind("127.0.0.1", 0, {.reuse_port = true});
  CHECK_NOTHROW(tcp_listener::bind(listener.local_endpoint(), {.reuse_port = true}));
  tcp_stream client = run(tcp_stream::connect(listener.local_endpoint()));
  client.set_keep_alive(30s);
  client.set_no_delay(false);
  CHECK(client.get_option(SOL_SOCKET, SO_KEEPALIVE) == 1);
  CHECK(client.get_option(IPPROTO_TCP, TCP_KEEPIDLE) == 30);
  CHECK(client.get_option(IPPROTO_TCP, TCP_NODELAY) == 0);
  CHECK_THROWS_WITH(client.set_option(IPPROTO_TCP, -1, 0), mentions(client.name()));
}

TEST_CASE("sockets from elsewhere are adopted, unless they are of another sort") {
  const tcp_listener original = tcp_listener::bind("127.0.0.1", 0);
  const auto copy_of = [](const auto& socket) { return unique_fd{::dup(socket.native_handle())}; };
  tcp_listener listener = tcp_listener::adopt(copy_of(original));
  runtime rt;
  auto [client, server] = connect_pair(rt, listener);
  tcp_stream adopted = tcp_stream::adopt(copy_of(server));
  CHECK(adopted.peer_endpoint() == client.local_endpoint());
  CHECK(std::get<0>(rt.block_on(when_all(receive_all(adopted, 2), client.write_all("hi")))) ==
        "hi");

  const conduit pipe{conduit::sort::pipe};
  CHECK(code_thrown_by([&] { tcp_stream::adopt(copy_of(original)); }) ==
        std::errc::wrong_protocol_type);
  CHECK(code_thrown_by([&] { tcp_stream::adopt(copy_of(pipe.reader)); }) ==
        std::errc::not_a_socket);
}

TEST_CASE("cancelled accepts lose no connection, and nothing leaks a descriptor") {
  const auto round = [](std::minstd_rand& random) -> task<> {
    tcp_listener listener = tcp_listener::bind("127.0.0.1", 0);
    const auto call = [&](std::uint64_t pause) -> task<> {
      co_await dawdle(pause);
      co_await tcp_stream::connect(listener.local_endpoint());
    };
    bool has_accepted = false;
    const auto accept_once = [&]() -> task<> {
      co_await listener.accept();
      has_accepted = true;
    };
    const auto accept = [&]() -> task<> {
      while (!has_accepted) {
        co_await survives_interruption(random(), accept_once());
      }
    };
    co_await when_all(call(random()), accept());
    co_await survives_interruption(random(), call(random()));
  };
  const std::ptrdiff_t before = count_own("fd");
  run(each_worker_count(), seeded_rounds(15, round));
  CHECK(count_own("fd") == before);
}

TEST_CASE("a connect that gets no answer can be cancelled") {
  const tcp_listener listener = tcp_listener::bind("127.0.0.1", 0, {.backlog = 0});
  runtime rt{{.workers = 1}};  // A spare worker would bring descriptors of its own.
  const tcp_stream filler = rt.block_on(tcp_stream::connect(listener.local_endpoint()));
  const std::ptrdiff_t before = count_own("fd");
  const result<tcp_stream> late =
      rt.block_on(as_result(with_timeout(5ms, tcp_stream::connect(listener.local_endpoint()))));
  CHECK(late.error() == std::errc::timed_out);
  CHECK(count_own("fd") == before);
}

}  // namespace
}  // namespace whorl::test
