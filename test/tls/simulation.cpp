#include <whorl/net/tcp_listener.hpp>
#include <whorl/testing.hpp>

#include "support/streams.hpp"
#include "tls/authority.hpp"

namespace whorl::test {
namespace {

/// A client and a server on two simulated hosts. Assertions are safe in their tasks.
struct simulated_pair {
  task<std::tuple<tls::stream, tls::stream>> connect() const {
    auto listener = net::tcp_listener::bind("10.0.0.1", 443);
    auto ends = co_await when_all(net::tcp_stream::connect("10.0.0.1", 443), listener.accept());
    auto& [near, far] = ends;
    co_return co_await when_all(tls::connect(std::move(near), "a.test", asking),
                                tls::accept(std::move(far), serving));
  }

  authority issuer{};
  tls::client_context asking{{.trusted = issuer.root(), .resumes_sessions = false}};
  tls::server_context serving{issuer.issue("DNS:a.test").identity()};
};

TEST_CASE("TLS delivers every byte over a simulated network that splits and delays them") {
  const simulated_pair two;
  const std::string text = patterned(40'000);
  const auto exchange = [&]() -> task<> {
    auto ends = co_await two.connect();
    auto& [client, server] = ends;
    const auto heard =
        co_await when_all(read_to_end(server), read_to_end(client), send_and_finish(client, text),
                          send_and_finish(server, text));
    CHECK((std::get<0>(heard) == text && std::get<1>(heard) == text));
  };
  testing::explore(10, exchange, {.network = {.buffer_size = 3000}});
}

TEST_CASE("a TLS write that is cancelled at any point can be taken up where it stopped") {
  const simulated_pair two;
  const std::string text = patterned(70'000);
  const auto send = [&](tls::stream& client) -> task<> {
    const auto finished = co_await testing::interruptible(client.write_all(text));
    const std::size_t taken = finished ? text.size() : client.take_interrupted_write();
    co_await send_and_finish(client, std::string_view{text}.substr(taken));
  };
  const auto exchange = [&]() -> task<> {
    auto ends = co_await two.connect();
    auto& [client, server] = ends;
    const auto heard = co_await when_all(read_to_end(server), send(client));
    CHECK((std::get<0>(heard) == text));
  };
  CHECK(testing::explore_cancellation(1, exchange, {.network = {.buffer_size = 20'000}}) > 2);
}

TEST_CASE("a TLS handshake may be cancelled at any point") {
  const simulated_pair two;
  const auto shake = [&]() -> task<> { co_await testing::interruptible(two.connect()); };
  CHECK(testing::explore_cancellation(1, shake) > 4);
}

TEST_CASE("closing a TLS stream across a partition takes its limit and no longer") {
  const simulated_pair two;
  const auto part = [&]() -> task<> {
    auto ends = co_await two.connect();
    testing::partition("127.0.0.1", "10.0.0.1");
    const clock::time_point start = clock::now();
    co_await std::get<0>(ends).close(30s);
    CHECK((clock::now() - start >= 30s && clock::now() - start < 31s));
  };
  // After a short write, our own goodbye could not be sent, which is an error.
  testing::explore(10, part, {.network = {.short_writes = 0}});
}

}  // namespace
}  // namespace whorl::test
