#include "support/streams.hpp"

#include <whorl/io/command.hpp>
#include <whorl/io/memory_stream.hpp>
#include <whorl/net/tcp_listener.hpp>

#include "tls/authority.hpp"
#include "tls/settings.hpp"

namespace whorl::test {
namespace {

using io::memory_stream;
using tls::errc;

static_assert(io::stream<tls::stream>);

/// Two ends, what they will use for their handshake, and how it went.
struct meeting {
  /// Gives the client's error.
  std::error_code shake(const std::string& host = "a.test", std::size_t capacity = 65'536) {
    auto ends = memory_stream::pair(capacity);
    return shake_over(std::move(ends.first), std::move(ends.second), host);
  }

  template <class Transport>
  std::error_code shake_over(Transport&& near, Transport&& far, const std::string& host) {
    if (!keeps_contexts) {
      asking = tls::client_context{wants};
      serving = tls::server_context{offers};
    }
    SSL_CTX* const native = detail::tls_access::settings_of(serving)->context.get();
    SSL_CTX_set_max_send_fragment(native, longest_record);
    SSL_CTX_set_max_proto_version(native, newest_version);
    auto [connected, accepted] =
        rt.block_on(when_all(as_result(tls::connect(std::forward<Transport>(near), host, asking)),
                             as_result(tls::accept(std::forward<Transport>(far), serving))));
    server_error = accepted.error();
    const std::error_code error = connected.error();
    client = std::move(connected).value_or(tls::stream{});
    server = std::move(accepted).value_or(tls::stream{});
    return error;
  }

  runtime rt;
  authority issuer{};
  tls::client_options wants{.trusted = issuer.root()};
  tls::server_options offers{.identities = {issuer.issue("DNS:a.test,IP:127.0.0.1").identity()}};
  tls::client_context asking{wants};
  tls::server_context serving{offers};
  bool keeps_contexts = false;
  int newest_version = TLS1_3_VERSION;
  long longest_record = SSL3_RT_MAX_PLAIN_LENGTH;
  tls::stream client{};
  tls::stream server{};
  std::error_code server_error{};
};

TEST_CASE("both ends read and write at once, over TCP and over a tiny pipe") {
  meeting two{runtime{each_worker_count()}};
  if (GENERATE(false, true)) {
    auto listener = net::tcp_listener::bind("127.0.0.1", 0);
    auto near = two.rt.block_on(net::tcp_stream::connect(listener.local_endpoint()));
    REQUIRE_FALSE(two.shake_over(std::move(near), two.rt.block_on(listener.accept()), "127.0.0.1"));
    CHECK(two.client.transport<net::tcp_stream>().peer_endpoint() == listener.local_endpoint());
    CHECK(two.server.server_name().empty());
  } else {
    REQUIRE_FALSE(two.shake("a.test", 97));
    CHECK_THROWS_AS(two.client.transport<net::tcp_stream>(), usage_error);
  }
  const std::string text = patterned(300'000);
  const auto got = two.rt.block_on(when_all(read_to_end(two.client), read_to_end(two.server),
                                            send_and_finish(two.client, text),
                                            send_and_finish(two.server, text)));
  CHECK((std::get<0>(got) == text && std::get<1>(got) == text));
  CHECK(two.client.version() == "TLSv1.3");
  CHECK(two.rt.block_on(as_result(two.client.write_all("x"))).error() == std::errc::broken_pipe);
}

TEST_CASE("a client refuses a certificate that is untrusted, expired or for another host") {
  meeting two;
  CHECK_FALSE(two.shake("A.test."));
  CHECK(two.shake("b.test") == errc::wrong_host);
  CHECK(two.server_error == errc::protocol_error);
  CHECK(two.shake("127.0.0.2") == errc::wrong_host);
  for (const std::string& no_name : {std::string{}, std::string{".test"}, {"a.test\0x", 8}}) {
    CHECK(two.shake(no_name) == std::errc::invalid_argument);
  }

  two.offers.identities = {two.issuer.issue("DNS:a.test", -1).identity()};
  CHECK(two.shake() == errc::expired_certificate);
  two.offers.identities = {authority{}.issue("DNS:a.test").identity()};
  CHECK(two.shake() == errc::untrusted_certificate);
  two.wants = {};
  CHECK(two.shake() == errc::untrusted_certificate);
  two.wants.insecure_skip_verification = true;
  CHECK_FALSE(two.shake("b.test"));
}

TEST_CASE("a server picks its certificate by SNI, and its protocol by ALPN") {
  meeting two;
  // Clients refuse a partial wildcard, so the server passes over it.
  two.offers.identities.push_back(two.issuer.issue("DNS:w*.b.test").identity());
  two.offers.identities.push_back(two.issuer.issue("DNS:*.b.test").identity());
  two.offers.protocols = {"h2", "http/1.1"};
  two.wants.protocols = {"http/1.1", "h2"};
  REQUIRE_FALSE(two.shake("www.b.test"));
  CHECK(two.client.peer_subject() == "CN=DNS:*.b.test");
  CHECK(two.server.server_name() == "www.b.test");
  CHECK((two.client.protocol() == "h2" && two.server.protocol() == "h2"));

  two.wants.protocols = {};
  REQUIRE_FALSE(two.shake("127.0.0.1"));
  CHECK(two.client.protocol().empty());
  two.wants.protocols = {"smtp"};
  CHECK(two.shake() == errc::protocol_error);
}

TEST_CASE("a server can require a client's certificate") {
  meeting two;
  two.offers.client_authorities = two.issuer.root();
  CHECK_FALSE(two.shake());
  CHECK(two.server_error == errc::untrusted_certificate);
  two.wants.identity = authority{}.issue("DNS:mallory").identity();
  CHECK_FALSE(two.shake());
  CHECK(two.server_error == errc::untrusted_certificate);
  two.wants.identity = two.issuer.issue("DNS:zoë").identity();
  CHECK_FALSE(two.shake());
  CHECK(two.server.peer_subject() == "CN=DNS:zoë");
}

TEST_CASE("truncation is told apart from a clean close, after the data that came") {
  meeting two;
  REQUIRE_FALSE(two.shake());
  two.rt.block_on(two.server.write_all("part"));
  two.server = {};
  std::string room(10, '\0');
  CHECK(two.rt.block_on(two.client.read_some(room_in(room))) == 4);
  CHECK(two.rt.block_on(as_result(read_to_end(two.client))).error() == errc::truncated);
  CHECK(message_thrown_by([&] {
          two.rt.block_on(read_to_end(two.client));
        }).starts_with("read a memory stream"));

  REQUIRE_FALSE(two.shake());
  two.rt.block_on(two.server.write_all("whole"));
  two.rt.block_on(two.server.close(1ms));
  CHECK(two.rt.block_on(read_to_end(two.client)) == "whole");
  CHECK(two.rt.block_on(read_to_end(two.client)).empty());
  two.rt.block_on(two.client.close());
  CHECK_THROWS_AS(two.client.close(), usage_error);
}

TEST_CASE("destroying or closing a stream ends the operations of other tasks") {
  meeting two{runtime{{.workers = 1}}};
  auto wire = memory_stream::pair(500);
  REQUIRE_FALSE(two.shake_over(wire.first, wire.second, "a.test"));
  const bool closes = GENERATE(false, true);
  const auto let_go = [&]() -> task<> {
    co_await sleep_for(1ms);
    if (closes) {
      std::ignore = co_await as_result(two.client.close(1ms));
    }
    two.client = {};
  };
  const std::string text = patterned(100'000);
  std::string room(1, '\0');
  const auto [read, queued, wrote, nothing] =
      two.rt.block_on(when_all(as_result(two.client.read_some(room_in(room))),
                               as_result(two.client.read_some(room_in(room))),
                               as_result(two.client.write_all(text)), let_go()));
  CHECK(read.error() == std::errc::bad_file_descriptor);
  CHECK(queued.error() == std::errc::bad_file_descriptor);
  CHECK(wrote.error() == std::errc::bad_file_descriptor);
}

TEST_CASE("a client resumes its session with the same host, and with no other") {
  meeting two;
  two.newest_version = GENERATE(TLS1_2_VERSION, TLS1_3_VERSION);
  // The tickets of TLS 1.3 come with the first read. No connection here ends with a TLS close.
  const auto resumes_with = [&](const std::string& host) {
    REQUIRE_FALSE(two.shake(host));
    two.rt.block_on(two.server.write_all("x"));
    std::string room(1, '\0');
    two.rt.block_on(two.client.read_some(room_in(room)));
    CHECK(two.client.is_resumed() == two.server.is_resumed());
    CHECK_FALSE(two.client.peer_subject().empty());
    return two.client.is_resumed();
  };
  CHECK_FALSE(resumes_with("a.test"));
  two.keeps_contexts = true;
  CHECK(two.shake("b.test") == errc::wrong_host);
  CHECK_FALSE(resumes_with("127.0.0.1"));
  CHECK(resumes_with("a.test"));
  CHECK(resumes_with("a.test"));

  two.serving = tls::server_context{two.offers};  // As after a restart.
  CHECK_FALSE(resumes_with("a.test"));
  CHECK(resumes_with("a.test"));

  two.asking = tls::client_context{{.trusted = two.issuer.root(), .resumes_sessions = false}};
  CHECK_FALSE((resumes_with("a.test") || resumes_with("a.test")));

  two.asking = tls::client_context{{.insecure_skip_verification = true}};
  two.serving = tls::server_context{two.issuer.issue("DNS:expired.test", -1).identity()};
  CHECK_FALSE((resumes_with("a.test") || resumes_with("a.test")));
}

TEST_CASE("an authority may be in OpenSSL's trusted form") {
  meeting two;
  const io::command mark{"openssl", "x509", "-addtrust", "serverAuth"};
  const std::string marked = two.rt.block_on(mark.run(two.issuer.root_pem())).output;
  REQUIRE(marked.starts_with("-----BEGIN TRUSTED CERTIFICATE"));
  two.wants.trusted = tls::authorities::from_pem(authority{}.root_pem().insert(0, marked));
  CHECK_FALSE(two.shake());
}

TEST_CASE("no certificate of a bundle is lost to a margin, a byte-order mark or its line ends") {
  meeting two;
  const std::string line_break = GENERATE("\n    ", "\r\n\t", "\r", "\n\xEF\xBB\xBF");
  std::string bundle = two.issuer.issue("DNS:unrelated.test").chain;
  bundle.erase(bundle.rfind("-----BEGIN"));
  for (const char each : '\n' + two.issuer.root_pem()) {
    bundle += each == '\n' ? line_break : std::string{each};
  }
  two.wants.trusted = tls::authorities::from_pem(bundle);
  CHECK_FALSE(two.shake());
}

TEST_CASE("closing cannot hang on a peer that does not read") {
  meeting two;
  REQUIRE_FALSE(two.shake("a.test", 10));
  CHECK(two.rt.block_on(as_result(two.client.close(5ms))).error() == std::errc::timed_out);
  CHECK(two.rt.block_on(as_result(read_to_end(two.server))).error() == errc::truncated);
}

TEST_CASE("reads and writes that keep timing out lose and repeat nothing") {
  meeting two{runtime{each_worker_count()}};
  REQUIRE_FALSE(two.shake("a.test", 500));
  const std::string text = patterned(400'000);
  const auto send = [&]() -> task<int> {
    const int cuts = co_await write_despite_timeouts(two.client, text);
    co_await two.client.shutdown_write();
    co_return cuts;
  };
  const auto receive = [&]() -> task<std::string> {
    co_await sleep_for(10ms);
    std::string all;
    for (std::string room(3000, '\0');;) {
      const auto count =
          co_await as_result(with_timeout(50us, two.server.read_some(room_in(room))));
      if (count.error() != std::errc::timed_out && count.value() == 0) {
        co_return all;
      }
      all.append(room, 0, count.value_or(0));
    }
  };
  const auto [cuts, received] = two.rt.block_on(when_all(send(), receive()));
  CHECK(cuts > 0);
  CHECK((received == text));
}

TEST_CASE("a write goes out even though half a session ticket has been read") {
  meeting two;
  // A ticket holds the client's certificate, and so fills more than one record.
  two.longest_record = 512;
  two.offers.client_authorities = two.issuer.root();
  two.wants.identity = two.issuer.issue("DNS:alice").identity();
  auto wire = memory_stream::pair();
  REQUIRE_FALSE(two.shake_over(wire.first, wire.second, "a.test"));
  two.rt.block_on(send_and_finish(two.server, "after the tickets"));

  const std::string held_back = two.rt.block_on(read_to_end(wire.first));
  constexpr std::size_t full_record = 5 + 512 + 17;
  REQUIRE(held_back.starts_with("\x17\3\3\2\x11"));
  wire = memory_stream::pair();
  two.rt.block_on(wire.second.write_all(std::string_view{held_back}.substr(0, full_record)));

  const auto write_beside_reader = [&]() -> task<> {
    co_await sleep_for(5ms);
    co_await when_all(send_and_finish(two.client, "request"),
                      wire.second.write_all(std::string_view{held_back}.substr(full_record)));
  };
  const auto done = two.rt.block_on(when_all(read_to_end(two.client), write_beside_reader()));
  CHECK(std::get<0>(done) == "after the tickets");
  CHECK(two.rt.block_on(read_to_end(two.server)) == "request");
}

TEST_CASE("a peer that does not speak TLS, or a damaged record, is an error") {
  meeting two;
  auto plain = memory_stream::pair();
  two.rt.block_on(plain.first.write_all("GET / HTTP/1.1\r\n\r\n"));
  CHECK(message_thrown_by([&] {
          two.rt.block_on(tls::accept(plain.second, tls::server_context{two.offers}));
        }) == "TLS handshake with a memory stream (http request): TLS protocol error");

  auto borrowed = memory_stream::pair();
  REQUIRE_FALSE(two.shake_over(borrowed.first, borrowed.second, "a.test"));
  two.rt.block_on(
      borrowed.first.write_all(std::string{"\x17\3\3\0\x20", 5} + std::string(32, 'x')));
  CHECK(two.rt.block_on(as_result(read_to_end(two.server))).error() == errc::protocol_error);
  CHECK(two.rt.block_on(as_result(two.server.write_all("x"))).error() == errc::protocol_error);
  CHECK(two.rt.block_on(as_result(read_to_end(two.client))).error() == errc::protocol_error);
}

TEST_CASE("credentials that cannot be used are refused at once, with the cause") {
  const authority issuer;
  const pem_pair one = issuer.issue("DNS:a.test");
  const scratch_folder folder;
  const auto problem_with = [&](std::string_view chain, std::string_view key) {
    put_contents(folder / "chain", chain);
    put_contents(folder / "key", key);
    return message_thrown_by([&] { tls::identity::from_files(folder / "chain", folder / "key"); });
  };
  const auto mentions = [](const std::string& message, std::string_view part) {
    return message.find(part) != std::string::npos;
  };
  CHECK(problem_with(one.key + one.chain, one.chain + one.key).empty());
  CHECK(mentions(problem_with(one.chain, issuer.issue("DNS:b.test").key), "is not that of"));
  CHECK(mentions(problem_with("", one.key), (folder / "chain").string() + " (it is not PEM"));
  CHECK(mentions(problem_with(one.key, one.key), "certificates from"));
  CHECK(
      mentions(problem_with(one.chain.substr(0, one.chain.size() - 99), one.key), "certificates"));
  const auto locked =
      run(io::command{"openssl", "pkey", "-aes128", "-passout", "pass:1234"}.run(one.key));
  CHECK(mentions(problem_with(one.chain, locked.output), "needs a passphrase"));
  CHECK(code_thrown_by([&] { tls::authorities::from_file(folder / "absent"); }) ==
        std::errc::no_such_file_or_directory);
  CHECK(code_thrown_by([&] { tls::authorities::from_file(folder.path()); }) ==
        std::errc::is_a_directory);
  CHECK_THROWS_AS(tls::server_context{tls::server_options{}}, usage_error);
}

}  // namespace
}  // namespace whorl::test
