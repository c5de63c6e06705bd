#include "http/server.hpp"

#include <fmt/format.h>

#include <array>
#include <latch>

namespace whorl::test {
namespace {

/// More than the kernel and libcurl hold for a connection between them.
constexpr std::size_t beyond_all_buffers = 32 << 20;

task<std::size_t> once_it_stands_still(const std::atomic<std::size_t>& count) {
  for (std::size_t seen = 0;; seen = count) {
    co_await sleep_for(30ms);
    if (seen == count && seen != 0) {
      co_return seen;
    }
  }
}

/// Gives `count` copies of `piece`.
http::body_source repeating(std::string piece, std::size_t count, std::atomic<std::size_t>& given) {
  return [=, &given]() -> task<std::string> {
    if (given == count * piece.size()) {
      co_return "";
    }
    given += piece.size();
    co_return piece;
  };
}

}  // namespace

TEST_CASE("a streamed body arrives whole and in order, however it is framed and read") {
  const std::string text = patterned(1 << 20);
  const std::string packed = gzipped(text);
  const http_server server{[&](http_peer& peer) {
    if (peer.target == "/length") {
      return peer.reply(200, text);
    }
    if (peer.target == "/gzip") {
      return peer.write(fmt::format(
          "HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\nTransfer-Encoding: chunked\r\n\r\n"
          "{:x}\r\n{}\r\n0\r\nX-Trailer: a\r\n\r\n",
          packed.size(), packed));
    }
    peer.write("HTTP/1.0 200 OK\r\n\r\n" + text);
    peer.close();
  }};
  const std::string url = server.url(GENERATE("/length", "/gzip", "/close"));
  CAPTURE(url);
  const std::string got = run(each_worker_count(), [&]() -> task<std::string> {
    http::response_stream stream = co_await http::client{}.open(url);
    std::string all;
    for (std::array<char, 999> room; all.size() < 100'000;) {
      const std::size_t count = co_await stream.read_some(std::as_writable_bytes(std::span{room}));
      all.append(room.data(), count);
    }
    all += co_await stream.receive();
    all += co_await stream.read_all();
    all += co_await stream.receive();
    co_return all;
  });
  CHECK((got == text));
}

TEST_CASE("a reader that falls behind holds the server back, and dropping the stream ends it") {
  std::atomic<std::size_t> sent = 0;
  const std::string piece(1 << 16, 'a');
  const http_server server{[&](http_peer& peer) {
    if (peer.target == "/hang") {
      return peer.hang();
    }
    for (peer.write("HTTP/1.1 200 OK\r\n\r\n");; sent += piece.size()) {
      peer.write(piece);
    }
  }};
  const http::client client{{.max_body_size = 1000}};
  const auto body = [&](scope& tasks) -> task<std::size_t> {
    // This one keeps libcurl running, so only a pause can stop the other.
    const auto bystander = tasks.spawn([&] { return client.open(server.url("/hang")); });
    http::response_stream stream = co_await client.open(server.url());
    const std::size_t held = co_await once_it_stands_still(sent);
    for (std::size_t read = 0; read < held + piece.size();) {
      read += (co_await stream.receive()).size();
    }
    bystander.cancel();
    co_return held;
  };
  CHECK(run(each_worker_count(), with_scope(body)) < beyond_all_buffers);
  server.await_open(0);
}

TEST_CASE("a read that times out loses nothing, and a failure comes after the bytes before it") {
  std::latch timed_out{1};
  const http_server server{[&](http_peer& peer) {
    peer.write("HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n");
    timed_out.wait();
    peer.write("half");
    peer.close();
  }};
  runtime workers{each_worker_count()};
  http::response_stream stream = workers.block_on(http::client{}.open(server.url()));
  CHECK(stream.status == 200);
  CHECK(error_from(with_timeout(5ms, stream.receive())).code() == std::errc::timed_out);
  timed_out.count_down();
  server.await_open(0);
  CHECK(workers.block_on(stream.receive()) == "half");
  CHECK(error_from(stream.receive()).code() == http::errc::connection_lost);
  CHECK_THAT(error_from(stream.read_all()).what(), mentions(server.url()));
}

TEST_CASE("a stream keeps to the request's limit, and read_all to the client's") {
  const http_server server{[](http_peer& peer) { peer.reply(200, patterned(2000)); }};
  const http::client client{{.max_body_size = 1000}};
  CHECK(error_from(run(client.open(server.url())).read_all()).code() == http::errc::body_too_large);
  http::request limited{"GET", server.url()};
  limited.max_body_size = 1999;
  CHECK(error_from(run(client.open(limited)).receive()).code() == http::errc::body_too_large);
}

TEST_CASE("a source is sent in chunks, or with its size if that is known") {
  const http_server server{mirror};
  std::atomic<std::size_t> given = 0;
  const std::string piece = patterned(100'000);
  http::request upload{"POST", server.url()};
  upload.source = repeating(piece, 3, given);
  upload.source_size = GENERATE(as<std::optional<std::uint64_t>>{}, std::nullopt, 300'000);
  const std::string seen = run(each_worker_count(), http::client{}.send(upload)).body;
  CHECK(seen.ends_with("\r\n\r\n" + piece + piece + piece));
  CHECK_THAT(seen.substr(0, seen.size() - given),
             mentions("POST / ") && mentions(upload.source_size ? "Length: 300000" : "chunked"));
}

TEST_CASE("a server that does not read holds the source back") {
  std::latch measured{1};
  const http_server server{[&](http_peer& peer) {
    measured.wait();
    peer.close();
  }};
  std::atomic<std::size_t> given = 0;
  http::request upload{"PUT", server.url()};
  upload.source = repeating(std::string(1 << 16, 'a'), 1 << 20, given);
  runtime workers{each_worker_count()};
  auto sending = workers.submit([&] { return http::client{}.send(upload); });
  CHECK(workers.block_on(once_it_stands_still(given)) < beyond_all_buffers);
  measured.count_down();
  CHECK(code_thrown_by([&] { sending.get(); }) == http::errc::connection_lost);
}

TEST_CASE("a source that fails, or is not of its stated size, never looks complete to the server") {
  std::atomic<int> complete = 0;
  {
    const http_server server{[&](http_peer& peer) {
      peer.read_body();
      ++complete;
    }};
    http::request upload{"PUT", server.url()};
    upload.source = []() -> task<std::string> {
      co_await sleep_for(5ms);
      throw std::runtime_error{"the disk failed"};
    };
    CHECK_THROWS_WITH(run(http::client{}.send(upload)), "the disk failed");
    for (const std::uint64_t stated : {0, 4, 6, 9}) {
      std::atomic<std::size_t> given = 0;
      upload.source = repeating("four", 2, given);
      upload.source_size = stated;
      CHECK(error_from(http::client{}.send(upload)).code() == http::errc::bad_request);
    }
  }
  CHECK(complete == 0);
}

TEST_CASE("a response that comes early cancels the source") {
  const http_server server{[](http_peer& peer) {
    peer.reply(413, "too much");
    peer.hang();
  }};
  http::request upload{"PUT", server.url()};
  upload.source = []() -> task<std::string> {
    co_await forever();
    co_return "";
  };
  CHECK(run(each_worker_count(), http::client{}.send(upload)).status == 413);
}

}  // namespace whorl::test
