#include "http/server.hpp"

#include <whorl/net/udp_socket.hpp>

#include <sys/socket.h>

#include <random>

namespace whorl::test {

TEST_CASE("a lookup that fails is an error that names the URL") {
  const auto silent = net::udp_socket::bind("127.0.0.1", 0);
  const net::resolver names{{.servers = {silent.local_endpoint()}, .timeout = 1ms, .attempts = 1}};
  const http::client client{{.proxy = "", .resolver = names}};
  const std::system_error error = error_from(client.get("http://nowhere.test/page"));
  CHECK(error.code() == std::errc::timed_out);
  CHECK_THAT(error.what(), mentions("http://nowhere.test/page (looking up the host)"));
}

TEST_CASE("a refused connection is an error that names the URL, but not its password") {
  const loopback_listener closed;
  ::shutdown(closed.socket.get(), SHUT_RDWR);
  const std::string place = "127.0.0.1:" + std::to_string(closed.port) + "/page";
  const std::system_error error = error_from(http::client{}.get("http://ann:secret@" + place));
  CHECK(error.code() == std::errc::connection_refused);
  CHECK_THAT(error.what(), mentions("GET http://" + place) && !mentions("secret"));
}

TEST_CASE("a broken response is an error that names the URL, and the client goes on") {
  enum ending { closes, resets, repeats };
  const std::string ok = "HTTP/1.1 200 OK\r\n";
  const auto row = GENERATE_COPY(table<std::string, ending, http::errc>({
      {"", resets, http::errc::connection_lost},
      {"", closes, http::errc::connection_lost},
      {ok + "X-Cut: a\r\n", closes, http::errc::connection_lost},
      {ok + "Content-Length: 9\r\n\r\nhalf", closes, http::errc::connection_lost},
      {ok + "Content-Length: 9\r\n\r\nhalf", resets, http::errc::connection_lost},
      {ok + "Transfer-Encoding: chunked\r\n\r\n1\r\na\r\n", closes, http::errc::connection_lost},
      {"SSH-2.0-server\r\n", closes, http::errc::bad_response},
      {ok + "Content-Encoding: gzip\r\n\r\nnot gzip at all", closes, http::errc::bad_response},
      {ok + "X-Long: " + std::string(150'000, 'x'), closes, http::errc::bad_response},
      {"HTTP/1.1 103 Early Hints\r\n\r\n", repeats, http::errc::bad_response},
      {ok + "\r\n" + patterned(9999), repeats, http::errc::body_too_large},
      {ok + "Content-Length: 100001\r\n\r\na", closes, http::errc::body_too_large},
  }));
  CAPTURE(std::get<0>(row).substr(0, 80));
  const http_server server{[&](http_peer& peer) {
    if (peer.target == "/good") {
      return peer.reply(200, "good");
    }
    do {
      peer.write(std::get<0>(row));
    } while (std::get<1>(row) == repeats);
    std::get<1>(row) == resets ? peer.reset() : peer.close();
  }};
  const http::client client{{.max_body_size = 100'000}};
  const std::system_error error = error_from(client.get(server.url("/bad")));
  CHECK(error.code() == std::get<2>(row));
  CHECK_THAT(error.what(), mentions(server.url("/bad")));
  CHECK(run(client.get(server.url("/good"))).body == "good");
}

TEST_CASE("the limit on a body is exact, and counts it after decompression") {
  const std::string text(4 << 20, 'a');
  const std::string bomb = gzipped(text);
  REQUIRE(bomb.size() < 10'000);
  const http_server server{
      [&](http_peer& peer) { peer.reply(200, bomb, "Content-Encoding: gzip\r\n"); }};
  const http::client client{{.max_body_size = text.size() - 1}};
  const std::system_error error = error_from(client.get(server.url()));
  CHECK(error.code() == http::errc::body_too_large);
  CHECK_THAT(error.what(), mentions("4194303 bytes"));

  http::request generous{"GET", server.url()};
  generous.max_body_size = text.size();
  CHECK((run(client.send(generous)).body == text));
}

TEST_CASE("a timeout aborts a transfer and closes its connection, with nobody else waiting") {
  const bool trickles = GENERATE(false, true);
  const http_server server{[&](http_peer& peer) {
    if (!trickles) {
      return peer.hang();
    }
    for (peer.write("HTTP/1.1 200 OK\r\n\r\n");; peer.write("a")) {
      std::this_thread::sleep_for(1ms);
    }
  }};
  const http::client client;
  const auto give_up = [&]() -> task<std::error_code> {
    const int before = server.requests;
    for (auto limit = 5ms;; limit *= 2) {
      const result<http::response> got =
          co_await as_result(with_timeout(limit, client.get(server.url())));
      if (server.requests > before) {
        co_return got.error();
      }
    }
  };
  CHECK(run(each_worker_count(), give_up) == std::errc::timed_out);
  server.await_open(0);
}

TEST_CASE("requests that are cancelled at any moment leave the others and the client unharmed") {
  const http_server server{
      [](http_peer& peer) { peer.target == "/hang" ? peer.hang() : peer.reply(200, peer.target); }};
  const http::client client;
  const auto churn = [&](std::size_t index) -> task<int> {
    std::minstd_rand random{static_cast<unsigned>(index) + 1};
    const std::string target = "/" + std::to_string(index);
    int right = 0;
    for (int round = 0; round < 20; ++round) {
      const std::chrono::microseconds limit{random() % 1500};
      const std::string doomed = server.url(round % 2 == 0 ? "/hang" : "/quick");
      const auto cut = co_await as_result(with_timeout(limit, client.get(doomed)));
      const http::response got = co_await client.get(server.url(target));
      right += static_cast<int>(got.body == target && (cut || cut.error() == std::errc::timed_out));
    }
    co_return right;
  };
  CHECK(run(each_worker_count(), when_all(8, churn)) == std::vector<int>(8, 20));
}

}  // namespace whorl::test
