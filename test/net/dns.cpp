// Every resolver here is given a server of the test's own, so no query leaves the process.

#include "support/streams.hpp"

#include <whorl/io/buffered_reader.hpp>
#include <whorl/net/resolver.hpp>
#include <whorl/net/tcp_listener.hpp>
#include <whorl/net/udp_socket.hpp>

#include <arpa/inet.h>

#include <map>
#include <tuple>

namespace whorl::test {
namespace {

using net::dns_errc;
using net::endpoint;
using names = std::vector<std::string>;

/// Answers from a table. The first label of a name can ask for bad behaviour.
class dns_server {
 public:
  dns_server(runtime& rt, std::map<std::string, names> table)
      : table_{std::move(table)},
        serving_{rt.submit([this]() -> task<> { co_await when_all(serve_udp(), serve_tcp()); })} {}
  dns_server(const dns_server&) = delete;
  dns_server& operator=(const dns_server&) = delete;
  ~dns_server() {
    serving_.cancel();
    std::ignore = code_thrown_by([this] { serving_.get(); });
  }

  [[nodiscard]] net::resolver resolver(std::chrono::milliseconds timeout = 5s) const {
    return net::resolver{
        {.servers = {sockets_.udp.local_endpoint()}, .timeout = timeout, .attempts = 4}};
  }

  std::atomic<int> queries{0};

 private:
  /// A server has one port for both protocols.
  struct socket_pair {
    socket_pair() {
      do {
        tcp = net::tcp_listener::bind("127.0.0.1", 0);
      } while (code_thrown_by([this] { udp = net::udp_socket::bind("127.0.0.1", tcp.port()); }) ==
               std::errc::address_in_use);
    }
    net::tcp_listener tcp;
    net::udp_socket udp;
  };

  static std::string two_bytes(std::size_t number) {
    return {static_cast<char>(number >> 8U), static_cast<char>(number)};
  }

  /// Empty for no answer.
  std::string answer(std::string_view query, bool is_udp) {
    ++queries;
    std::string name;
    std::size_t at = 12;
    for (; query.at(at) != 0; at += query[at] + 1) {
      name += std::string{query.substr(at + 1, query[at])} + '.';
    }
    const std::string_view type = query.substr(at + 1, 2);
    const bool wants_ipv6 = type[1] == 28;
    if (name.starts_with("silent.") || (name.starts_with("lossy.") && queries <= 2)) {
      return {};
    }
    const bool is_cut = is_udp && name.starts_with("large.");
    const auto known = table_.find(name);
    std::string records;
    std::size_t count = 0;
    for (const std::string& address : known != table_.end() && !is_cut ? known->second : names{}) {
      std::string data(wants_ipv6 ? 16 : 4, '\0');
      if (::inet_pton(wants_ipv6 ? AF_INET6 : AF_INET, address.c_str(), data.data()) == 1) {
        records += two_bytes(0xC00C) + std::string{type} + two_bytes(1) + two_bytes(0) +
                   two_bytes(60) + two_bytes(data.size()) + data;
        ++count;
      }
    }
    const unsigned status = name.starts_with("broken.") ? 2 : 3 * unsigned{known == table_.end()};
    return std::string{query.substr(0, 2)} + two_bytes((is_cut ? 0x8380U : 0x8180U) | status) +
           two_bytes(1) + two_bytes(count) + two_bytes(0) + two_bytes(0) +
           std::string{query.substr(12, at + 5 - 12)} + records;
  }

  task<> serve_udp() {
    for (std::string room(512, '\0');;) {
      const auto got = co_await sockets_.udp.receive_from(room_in(room));
      if (const std::string reply = answer(got.text(), true); !reply.empty()) {
        co_await sockets_.udp.send_to(reply, got.peer);
      }
    }
  }

  task<> serve_tcp() {
    for (;;) {
      net::tcp_stream peer = co_await sockets_.tcp.accept();
      io::buffered_reader reader{peer};
      for (std::string length(2, '\0'); !co_await reader.at_end();) {
        co_await reader.read_exact(room_in(length));
        std::string query(static_cast<unsigned char>(length[1]), '\0');
        co_await reader.read_exact(room_in(query));
        const std::string reply = answer(query, false);
        co_await peer.write_all(two_bytes(reply.size()) + reply);
      }
    }
  }

  std::map<std::string, names> table_;
  socket_pair sockets_;
  handle<void> serving_;
};

names addresses_of(runtime& rt, const net::resolver& resolver, const std::string& host) {
  names texts;
  for (const endpoint& found : rt.block_on(resolver.resolve(host, 80))) {
    texts.push_back(found.to_string());
  }
  return texts;
}

/// Other descriptors come and go with spare workers.
std::ptrdiff_t count_sockets() {
  return std::ranges::count_if(std::filesystem::directory_iterator{"/proc/self/fd"},
                               [](const auto& entry) {
                                 std::error_code gone;
                                 return entry.is_socket(gone);
                               });
}

TEST_CASE("a name gives its addresses, IPv6 and IPv4 in turn") {
  runtime rt{each_worker_count()};
  const dns_server server{rt,
                          {{"both.test.", {"127.0.0.1", "127.0.0.2", "::1"}},
                           {"large.test.", {"127.0.0.3"}},
                           {"empty.test.", {}}}};
  CHECK(addresses_of(rt, server.resolver(), "both.test") ==
        names{"[::1]:80", "127.0.0.1:80", "127.0.0.2:80"});
  CHECK(addresses_of(rt, server.resolver(), "large.test.") == names{"127.0.0.3:80"});

  const auto error_of = [&](const std::string& host) {
    return rt.block_on(as_result(server.resolver().resolve(host, 80))).error();
  };
  CHECK(error_of("empty.test") == dns_errc::not_found);
  CHECK(error_of("broken.test") == dns_errc::server_failure);
  CHECK(message_thrown_by([&] { addresses_of(rt, server.resolver(), "absent.test"); }) ==
        "resolve absent.test: No such host");
}

TEST_CASE("addresses, localhost and what cannot be a name are never sent to a server") {
  runtime rt;
  const dns_server server{rt, {}};
  CHECK(addresses_of(rt, server.resolver(), "::1") == names{"[::1]:80"});
  CHECK_THAT(addresses_of(rt, server.resolver(), "localhost"),
             Catch::Matchers::VectorContains(std::string{"127.0.0.1:80"}));
  for (const std::string& bad : names{"", ".", "a..b", "a b", "host:80", "http://host", "1.2.3.256",
                                      std::string{"a\0b", 3}, std::string(64, 'x')}) {
    CHECK(rt.block_on(as_result(server.resolver().resolve(bad, 80))).error() ==
          std::errc::invalid_argument);
  }
  CHECK(server.queries == 0);
}

TEST_CASE("a resolver with servers of its own does not use the system's search domains") {
  ::setenv("LOCALDOMAIN", "search.test", 1);
  {
    runtime rt;
    const dns_server server{rt, {{"host.search.test.", {"127.0.0.1"}}}};
    CHECK(rt.block_on(as_result(server.resolver().resolve("host", 80))).error() ==
          dns_errc::not_found);
  }
  ::unsetenv("LOCALDOMAIN");
}

TEST_CASE("a lost query is sent again, and a silent server is a timeout") {
  runtime rt;
  const dns_server server{rt, {{"lossy.test.", {"127.0.0.1"}}}};
  CHECK(addresses_of(rt, server.resolver(300ms), "lossy.test") == names{"127.0.0.1:80"});
  CHECK(rt.block_on(as_result(server.resolver(10ms).resolve("silent.test", 80))).error() ==
        std::errc::timed_out);
}

TEST_CASE("lookups take no threads, end as soon as they are cancelled, and leave nothing open") {
  runtime rt{{.workers = 1}};
  const dns_server server{rt, {}};
  const auto threads = count_own("task");
  const auto descriptors = count_own("fd");
  auto lookups = rt.submit([&] {
    return when_all(40,
                    [&](std::size_t) { return server.resolver(1h).resolve("silent.test", 80); });
  });
  rt.block_on(yield_until(server.queries, 80));
  CHECK(count_own("task") == threads);
  lookups.cancel();
  CHECK(code_thrown_by([&] { lookups.get(); }) == std::errc::operation_canceled);
  CHECK(count_own("fd") == descriptors);
}

TEST_CASE("connecting by name gets past addresses that refuse or never answer") {
  runtime rt{each_worker_count()};
  const dns_server server{rt,
                          {{"mixed.test.", {"::1", "127.0.0.2", "127.0.0.1"}},
                           {"refusing.test.", {"::1", "127.0.0.3"}}}};
  const auto good = net::tcp_listener::bind("127.0.0.1", 0);
  // A listener whose queue is full drops further attempts without a word.
  const auto deaf = net::tcp_listener::bind("127.0.0.2", good.port());
  REQUIRE(::listen(deaf.native_handle(), 0) == 0);
  const auto filler = rt.block_on(net::tcp_stream::connect(deaf.local_endpoint()));

  const auto connect = [&](const char* host) {
    return rt.block_on(net::tcp_stream::connect(host, good.port(), server.resolver()));
  };
  const auto sockets = count_sockets();
  CHECK(connect("mixed.test").peer_endpoint() == good.local_endpoint());
  CHECK(count_sockets() == sockets);

  CHECK(code_thrown_by([&] { connect("refusing.test"); }) == std::errc::connection_refused);
  const std::string message = message_thrown_by([&] { connect("refusing.test"); });
  CHECK(message.starts_with("connect refusing.test ([::1]:"));
  CHECK(message.find("; 127.0.0.3:") != std::string::npos);
  CHECK(code_thrown_by([&] { connect("absent.test"); }) == dns_errc::not_found);
}

}  // namespace
}  // namespace whorl::test
