#include <whorl/testing.hpp>

#include <whorl/io/command.hpp>
#include <whorl/io/signal_set.hpp>
#include <whorl/net/serve.hpp>
#include <whorl/net/tcp_listener.hpp>
#include <whorl/net/udp_socket.hpp>
#include <whorl/net/unix_socket.hpp>
#include <whorl/scope/race.hpp>

#include "support/support.hpp"

#include <array>
#include <csignal>
#include <set>

namespace whorl::test {
namespace {

using net::tcp_listener;
using net::tcp_stream;
using net::udp_socket;
using testing::simulate;

// Assertions are safe in these tasks, which run on the test's own thread.

task<> echo(tcp_stream peer) {
  while (auto data = co_await peer.receive()) {
    co_await peer.write_all(data.bytes());
  }
}

std::string varied_text(std::size_t size) {
  std::string text;
  while (text.size() < size) {
    text += std::to_string(text.size());
  }
  return text;
}

task<std::string> read_to_end(tcp_stream& stream) {
  std::string all;
  while (const io::buffer data = co_await stream.receive()) {
    all += data.text();
  }
  co_return all;
}

task<> send_and_finish(tcp_stream& stream, std::string_view text) {
  co_await stream.write_all(text);
  stream.shutdown_write();
}

task<std::string> ask_echo(std::string text) {
  tcp_stream stream = co_await tcp_stream::connect("10.0.0.1", 7);
  co_return std::get<0>(co_await when_all(read_to_end(stream), send_and_finish(stream, text)));
}

/// Awaits `clients` while the echo server runs.
template <class T>
task<T> beside_echo_server(task<T> clients) {
  task<> server = net::serve(tcp_listener::bind("10.0.0.1", 7), echo);
  std::optional<T> result;
  const auto keep = [&]() -> task<> { result = co_await clients; };
  std::ignore = co_await race(std::move(server), keep());
  co_return std::move(result).value();
}

struct connection {
  tcp_stream client;
  tcp_stream server;
};

task<connection> connect_two_hosts() {
  tcp_listener listener = tcp_listener::bind("10.0.0.1", 0);
  connection made;
  made.client =
      co_await testing::on_host("10.0.0.2", tcp_stream::connect(listener.local_endpoint()));
  made.server = co_await listener.accept();
  co_return made;
}

template <class Operand>
task<std::error_code> error_of(Operand operand) {
  const auto ended = co_await as_result(std::move(operand));
  co_return ended.error();
}

/// So that a lookup which got past the simulator would still stay on this machine.
net::resolver nowhere() {
  net::resolver_options options;
  options.servers = {{"127.0.0.1", 9}};
  return net::resolver{options};
}

TEST_CASE("the echo handler and serve run unchanged, through delay, fragments and partitions") {
  const std::string text = varied_text(3'000);
  const auto clients = [&]() -> task<std::vector<std::string>> {
    co_return co_await when_all(3, [&](std::size_t) { return ask_echo(text); });
  };
  std::set<clock::time_point> ends;
  const auto scenario = [&]() -> task<clock::time_point> {
    const std::vector<std::string> replies = co_await beside_echo_server(clients());
    CHECK(std::ranges::count(replies, text) == 3);
    co_return clock::now();
  };
  const testing::simulation_options rough{.network = {.partitions = 0.01, .buffer_size = 1'000}};
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    ends.insert(simulate(seed, scenario, rough));
  }
  CHECK(ends.size() == 100);
  CHECK(*ends.rbegin() - *ends.begin() > 1s);
  CHECK(ends.contains(simulate(5, scenario, rough)));
}

TEST_CASE("seeded resets cut some connections, and never corrupt one") {
  const std::string text = varied_text(500);
  std::set<bool> survivals;
  error_log log;
  const auto client = [&]() -> task<bool> {
    const result<std::string> reply = co_await as_result(ask_echo(text));
    // If the writer is told of the reset, the reader sees only the end.
    CHECK(text.starts_with(reply.value_or("")));
    co_return reply.has_value();
  };
  testing::explore(100,
                   [&]() -> task<> { survivals.insert(co_await beside_echo_server(client())); },
                   {.network = {.resets = 0.1}, .on_error = log.handler()});
  CHECK(survivals.size() == 2);
  CHECK_THAT(log.messages().at(0), mentions("Connection reset") || mentions("Broken pipe"));
}

TEST_CASE("a packet takes its delay, and a full buffer holds a writer back") {
  const auto scenario = []() -> task<> {
    const clock::time_point start = clock::now();
    connection both = co_await connect_two_hosts();
    CHECK(clock::now() - start == 20ms);
    CHECK(both.server.peer_endpoint() == both.client.local_endpoint());
    CHECK(both.server.peer_endpoint().address() == "10.0.0.2");
    const std::string text = varied_text(500);
    const std::error_code stall = co_await error_of(with_timeout(1h, both.client.write_all(text)));
    CHECK(stall == std::errc::timed_out);
    CHECK(both.client.take_interrupted_write() == 100);
    both.client.close();
    const std::string arrived = co_await read_to_end(both.server);
    CHECK(arrived == text.substr(0, 100));
  };
  testing::explore(10, scenario,
                   {.network = {.min_delay = 10ms, .max_delay = 10ms, .buffer_size = 100}});
}

TEST_CASE("a partition holds TCP up until it heals, or until TCP gives up") {
  testing::explore(3, []() -> task<> {
    connection both = co_await connect_two_hosts();
    testing::partition("10.0.0.1", "10.0.0.2");
    co_await send_and_finish(both.client, "late");
    std::error_code error = co_await error_of(with_timeout(1min, both.server.receive()));
    CHECK(error == std::errc::timed_out);
    testing::heal("10.0.0.2", "10.0.0.1");
    const std::string arrived = co_await read_to_end(both.server);
    CHECK(arrived == "late");

    testing::partition("10.0.0.1", "10.0.0.2");
    error = co_await error_of(connect_two_hosts());
    CHECK(error == std::errc::timed_out);
    co_await both.server.write_all("x");
    co_await sleep_for(16min);
    error = co_await error_of(both.server.write_all("x"));
    CHECK(error == std::errc::timed_out);
  });
}

TEST_CASE("a peer hears of a reset, however it came about") {
  const int cause = GENERATE(0, 1, 2);
  testing::explore(10, [cause]() -> task<> {
    connection both = co_await connect_two_hosts();
    if (cause == 0) {
      both.server.reset();
    } else if (cause == 1) {
      testing::reset_connections("10.0.0.1", "10.0.0.2");
    } else {
      co_await both.client.write_all("unread");
      co_await sleep_for(1s);
      both.server.close();
    }
    const std::error_code reading = co_await error_of(both.client.receive());
    const std::error_code writing = co_await error_of(both.client.write_all("x"));
    CHECK(reading == std::errc::connection_reset);
    CHECK(writing == std::errc::broken_pipe);
  });
}

TEST_CASE("ports and hosts behave as the kernel's do") {
  simulate(1, []() -> task<> {
    std::error_code error = co_await error_of(tcp_stream::connect("127.0.0.1", 80));
    CHECK(error == std::errc::connection_refused);
    tcp_listener any = tcp_listener::bind("::", 80, {.backlog = 0});
    CHECK(code_thrown_by([] { tcp_listener::bind("127.0.0.1", 80); }) == std::errc::address_in_use);
    CHECK_NOTHROW(tcp_listener::bind("10.0.0.1", 80));
    CHECK_NOTHROW(udp_socket::bind("127.0.0.1", 80));
    tcp_stream first = co_await tcp_stream::connect("127.0.0.1", 80);
    error = co_await error_of(with_timeout(1s, tcp_stream::connect("::1", 80)));
    CHECK(error == std::errc::timed_out);
    const tcp_stream accepted = co_await any.accept();
    CHECK(accepted.peer_endpoint().address() == "::ffff:127.0.0.1");
    tcp_stream unaccepted = co_await tcp_stream::connect("::1", 80);
    any.close();
    error = co_await error_of(unaccepted.receive());
    CHECK(error == std::errc::connection_reset);
    const tcp_listener again = tcp_listener::bind("127.0.0.1", 80);
    const tcp_stream by_name = co_await tcp_stream::connect("localhost", 80, nowhere());
    CHECK(by_name.peer_endpoint() == again.local_endpoint());
  });
}

TEST_CASE("datagrams keep their bounds, and are reordered, lost and doubled as asked") {
  std::set<std::string> arrivals;
  const auto scenario = [&]() -> task<> {
    udp_socket receiver = udp_socket::bind("10.0.0.1", 53);
    udp_socket sender = udp_socket::bind("10.0.0.2", 0);
    co_await sender.send_to("a", receiver.local_endpoint());
    co_await sender.send_to("b+", receiver.local_endpoint());
    std::array<std::byte, 1> room{};
    std::string log;
    while (const auto got = co_await as_result(with_timeout(1s, receiver.receive_from(room)))) {
      log += static_cast<char>(room[0]);
      CHECK(got->is_truncated == log.ends_with('b'));
      CHECK(got->peer == sender.local_endpoint());
    }
    arrivals.insert(log);
  };
  testing::explore(30, scenario);
  CHECK(arrivals == std::set<std::string>{"ab", "ba"});
  testing::explore(100, scenario,
                   {.network = {.lost_datagrams = 0.3, .duplicated_datagrams = 0.3}});
  CHECK((arrivals.contains("") && arrivals.contains("b") && arrivals.contains("aa")));
}

TEST_CASE("UDP has batches, refusals, a size limit and partitions") {
  simulate(1, []() -> task<> {
    udp_socket receiver = udp_socket::bind("10.0.0.1", 53);
    const net::endpoint target = receiver.local_endpoint();
    udp_socket sender = co_await udp_socket::connect(target);
    std::array<std::byte, 30> room{};
    std::array<net::datagram, 3> batch{};
    batch.fill({.bytes = std::span{room}.first(4), .peer = target});
    const std::size_t sent = co_await sender.send_some(std::span{batch}.first(2));
    co_await sleep_for(1s);
    testing::partition("127.0.0.1", "10.0.0.1");
    co_await sender.send("lost");
    co_await sleep_for(1s);
    testing::heal("127.0.0.1", "10.0.0.1");
    const std::span<net::datagram> got = co_await receiver.receive_some(batch, room);
    CHECK((sent == 2 && got.size() == 2 && got[1].bytes.size() == 4));
    const std::string huge(65'508, 'x');
    std::error_code error = co_await error_of(sender.send(huge));
    CHECK(error == std::errc::message_size);
    receiver.close();
    co_await sender.send("anyone?");
    error = co_await error_of(sender.receive_from(room));
    CHECK(error == std::errc::connection_refused);
  });
}

TEST_CASE("cancelling a client at any point leaves the server able to go on") {
  error_log log;
  const auto clients = []() -> task<std::string> {
    co_await testing::interruptible(ask_echo("first"));
    co_return co_await ask_echo("second");
  };
  const auto scenario = [&]() -> task<> {
    const std::string reply = co_await beside_echo_server(clients());
    CHECK(reply == "second");
  };
  CHECK(testing::explore_cancellation(5, scenario, {.on_error = log.handler()}) > 50);
}

TEST_CASE("what cannot be simulated says so") {
  CHECK_THROWS_WITH(simulate(1, net::unix_stream::pair),
                    mentions("Unix socket cannot be simulated"));
  io::signal_set signals{SIGUSR1};
  CHECK_THROWS_WITH(simulate(1, [&] { return signals.wait(); }),
                    mentions("real descriptor") && mentions("cannot be simulated"));
  tcp_listener real = tcp_listener::bind("127.0.0.1", 0);
  CHECK_THROWS_WITH(simulate(1, [&] { return real.accept(); }), mentions("cannot be simulated"));
  tcp_listener stale = simulate(1, [] { return tcp_listener::bind("127.0.0.1", 80); });
  CHECK_THROWS_WITH(simulate(1, [&] { return stale.port(); }), mentions("opened outside the run"));
  CHECK_THROWS_WITH(simulate(1, [] { return tcp_stream::connect("db.invalid", 80, nowhere()); }),
                    mentions("a DNS lookup of db.invalid cannot be simulated"));
  const io::command program{"true"};
  CHECK_THROWS_WITH(simulate(1, [&] { return as_result(program.spawn()); }),
                    mentions("a child process cannot be simulated"));
  CHECK_THROWS_AS(testing::partition("10.0.0.1", "10.0.0.2"), usage_error);
}

}  // namespace
}  // namespace whorl::test
