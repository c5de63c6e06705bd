#include <whorl/net/serve.hpp>

#include <whorl/net/tcp_listener.hpp>
#include <whorl/scope/race.hpp>

#include "support/descriptors.hpp"

#include <malloc.h>
#include <sys/resource.h>

#include <fstream>

namespace whorl::test {
namespace {

/// Echoes, and throws if it is told to.
task<> obliging_echo(net::tcp_stream peer) {
  while (const io::buffer data = co_await peer.receive()) {
    if (data.text() == "fail") {
      throw std::runtime_error{"as asked"};
    }
    co_await peer.write_all(data.bytes());
  }
}

/// A server on a runtime of its own, with the test's thread as its clients.
struct echo_fixture {
  explicit echo_fixture(runtime_options workers, net::serve_options options = {.grace = 0s})
      : rt{std::move(workers)} {
    auto listener = net::tcp_listener::bind("127.0.0.1", 0);
    listener.set_option(SOL_SOCKET, SO_SNDBUF, 32'768);  // Connections inherit these.
    listener.set_option(SOL_SOCKET, SO_RCVBUF, 200'000);
    address = listener.local_endpoint();
    server = rt.submit([](task<> serving) { return serving; },
                       net::serve(std::move(listener), obliging_echo, options, errors.handler()));
  }

  net::tcp_stream connect() { return rt.block_on(net::tcp_stream::connect(address)); }

  /// What comes back in time.
  std::string ask(net::tcp_stream& client, std::string_view text, clock::duration limit = 20s) {
    rt.block_on(client.write_all(text));
    return rt.block_on(as_result(with_timeout(limit, receive_all(client, text.size()))))
        .value_or("(silence)");
  }

  void stop() {
    server.cancel();
    CHECK(code_thrown_by([&] { server.get(); }) == std::errc::operation_canceled);
  }

  error_log errors;
  runtime rt;
  net::endpoint address;
  handle<> server;
};

TEST_CASE("a handler's failure reaches the error handler, and no other connection") {
  echo_fixture echo{each_worker_count()};
  net::tcp_stream bystander = echo.connect();
  net::tcp_stream culprit = echo.connect();
  CHECK(echo.ask(culprit, "fail").empty());
  CHECK(echo.ask(bystander, "still here") == "still here");
  echo.stop();
  CHECK(echo.errors.messages() == std::vector<std::string>{"as asked"});
}

TEST_CASE("without a handler of its own, a server's failures go to the runtime's") {
  error_log errors;
  auto listener = net::tcp_listener::bind("127.0.0.1", 0);
  const auto client = [](net::endpoint server) -> task<> {
    net::tcp_stream stream = co_await net::tcp_stream::connect(server);
    co_await receive_all(stream);
  };
  task<> visit = client(listener.local_endpoint());
  const auto refuse = [](net::tcp_stream /*peer*/) -> task<> { co_await fail_with("no entry"); };
  std::ignore = run({.on_error = errors.handler()},
                    race(std::move(visit), net::serve(std::move(listener), refuse)));
  CHECK(errors.messages() == std::vector<std::string>{"no entry"});
}

TEST_CASE("clients that reset, half-close or never read cost the others nothing") {
  const each_ring ring;
  echo_fixture echo{{.workers = 1}};
  const std::ptrdiff_t threads = count_own("task");
  const std::string flood(1'000'000, 'x');
  std::vector<net::tcp_stream> deaf(12);
  for (std::size_t i = 0; i < deaf.size(); ++i) {
    net::tcp_stream& client = deaf[i] = echo.connect();
    client.set_option(SOL_SOCKET, SO_SNDBUF, 200'000);
    if (i % 2 == 0) {
      // Little enough for the end to reach the server, and too much for the echo to fit.
      echo.rt.block_on(client.write_all(std::string_view{flood}.substr(0, 300'000)));
      client.shutdown_write();
    } else {
      // The server stops reading, so its memory stays bounded.
      const auto write_for_ever = [&]() -> task<> {
        for (int megabytes = 0; megabytes < 64; ++megabytes) {
          co_await with_timeout(5ms, client.write_all(flood));
        }
      };
      CHECK(echo.rt.block_on(as_result(write_for_ever())).error() == std::errc::timed_out);
    }
  }
  deaf[1].reset();
  net::tcp_stream polite = echo.connect();
  CHECK(echo.ask(polite, "hello") == "hello");
  CHECK(count_own("task") <= threads);
  CHECK(echo.rt.block_on(receive_all(deaf[0])).size() == 300'000);
}

TEST_CASE("past the cap, a client waits until another has gone") {
  echo_fixture echo{each_worker_count(), {.max_connections = 1, .grace = 0s}};
  net::tcp_stream first = echo.connect();
  CHECK(echo.ask(first, "1") == "1");
  net::tcp_stream second = echo.connect();
  CHECK(echo.ask(second, "2", 10ms) == "(silence)");
  first.close();
  CHECK(echo.rt.block_on(receive_all(second, 1)) == "2");
  CHECK_THROWS_AS(net::serve(net::tcp_listener{}, obliging_echo, {.max_connections = 0}),
                  usage_error);
}

TEST_CASE("a cancelled server stops accepting, and ends with its last handler") {
  echo_fixture echo{each_worker_count(), {.grace = 1h}};
  net::tcp_stream client = echo.connect();
  CHECK(echo.ask(client, "before") == "before");
  echo.server.cancel();
  // The port is free as soon as the listener is closed.
  while (code_thrown_by([&] { net::tcp_listener::bind(echo.address); })) {
    echo.rt.block_on(sleep_for(1ms));
  }
  CHECK(echo.ask(client, "after") == "after");
  CHECK_FALSE(echo.server.is_ready());
  client.close();
  echo.stop();
}

TEST_CASE("handlers that outstay the grace period are cancelled") {
  echo_fixture echo{each_worker_count(), {.grace = 20ms}};
  net::tcp_stream client = echo.connect();
  CHECK(echo.ask(client, "hello") == "hello");
  const clock::time_point start = clock::now();
  echo.stop();
  CHECK(clock::now() - start >= 20ms);
  CHECK(echo.rt.block_on(receive_all(client)).empty());
  CHECK(echo.errors.messages().empty());
}

// UBSan, which is built along with ASan, opens a pipe to check a virtual call, and takes a failure
// for a bad object. There the shortage can only be acted.
#ifdef __SANITIZE_ADDRESS__
constexpr bool shortage_is_acted = true;
#else
constexpr bool shortage_is_acted = false;
#endif

/// Counts the attempts to accept.
struct counting_listener {
  fallible<net::tcp_stream> accept() {
    if (++*attempts <= 4 && shortage_is_acted) {
      co_return failure{std::errc::too_many_files_open, "accept"};
    }
    co_return co_await attempt(inner.accept());
  }
  void close() { inner.close(); }

  net::tcp_listener inner;
  std::atomic<int>* attempts;
};

TEST_CASE("out of descriptors, a server backs off, says so once, and recovers") {
  error_log errors;
  std::atomic<int> attempts = 0;
  runtime rt{{.workers = 1}};
  counting_listener listener{net::tcp_listener::bind("127.0.0.1", 0), &attempts};
  net::tcp_stream client = rt.block_on(net::tcp_stream::connect(listener.inner.local_endpoint()));
  task<> serving = net::serve(std::move(listener), obliging_echo, {.grace = 0s}, errors.handler());

  const auto starve = [&]() -> task<std::pair<int, std::string>> {
    rlimit usual{};
    ::getrlimit(RLIMIT_NOFILE, &usual);
    const rlimit none{shortage_is_acted ? usual.rlim_cur : 0, usual.rlim_max};
    ::setrlimit(RLIMIT_NOFILE, &none);
    co_await sleep_for(30ms);
    const int attempts_meanwhile = attempts;
    ::setrlimit(RLIMIT_NOFILE, &usual);
    co_await client.write_all("at last");
    std::string reply = co_await receive_all(client, 7);
    co_return std::pair{attempts_meanwhile, std::move(reply)};
  };
  std::pair<int, std::string> seen;
  const auto observe = [&]() -> task<> { seen = co_await starve(); };
  std::ignore = rt.block_on(race(observe(), std::move(serving)));
  CHECK(seen.first < 20);
  CHECK(seen.second == "at last");
  REQUIRE(errors.messages().size() == 1);
  CHECK_THAT(errors.messages().front(), mentions("Too many open files"));
}

TEST_CASE("a server waits out a lack of memory") {
  struct short_of_memory {
    auto accept() {
      if (std::exchange(fails, false)) {
        throw std::bad_alloc{};
      }
      return inner.accept();
    }
    void close() { inner.close(); }

    net::tcp_listener inner = net::tcp_listener::bind("127.0.0.1", 0);
    bool fails = true;
  } listener;
  error_log errors;
  runtime rt;
  net::tcp_stream client = rt.block_on(net::tcp_stream::connect(listener.inner.local_endpoint()));
  rt.block_on(client.write_all("at last"));
  std::ignore =
      rt.block_on(race(receive_all(client, 7), net::serve(std::move(listener), obliging_echo,
                                                          {.grace = 0s}, errors.handler())));
  CHECK(errors.messages().size() == 1);
}

TEST_CASE("a server whose listener is broken throws") {
  auto listener = net::tcp_listener::bind("127.0.0.1", 0);
  REQUIRE(::shutdown(listener.native_handle(), SHUT_RD) == 0);
  CHECK_THROWS_WITH(run(net::serve(std::move(listener), obliging_echo)),
                    mentions("accept 127.0.0.1:"));
}

std::size_t resident_bytes() {
  std::size_t pages = 0;
  std::ifstream{"/proc/self/statm"} >> pages >> pages;
  return pages * ::getpagesize();
}

TEST_CASE("the heap's free pages go back to the system after a burst of connections") {
  constexpr std::size_t piece = 32'768;
  constexpr std::size_t pieces = 1024;
  echo_fixture echo{{}};
  std::vector<net::tcp_stream> clients;
  while (clients.size() < 140) {
    REQUIRE(echo.ask(clients.emplace_back(echo.connect()), "hello") == "hello");
  }
  std::vector<std::string> litter(pieces, std::string(piece, '-'));
  if (::mallinfo2().uordblks < pieces * piece) {
    return;  // A sanitizer has replaced the heap.
  }
  const std::size_t wanted = resident_bytes() - pieces * piece / 2;
  litter.erase(litter.begin(), litter.end() - 1);  // The last holds the top of the heap.
  REQUIRE(resident_bytes() > wanted);

  clients.clear();
  const clock::time_point deadline = clock::now() + 20s;
  while (resident_bytes() > wanted && clock::now() < deadline) {
    std::this_thread::sleep_for(20ms);
  }
  CHECK(resident_bytes() <= wanted);
  echo.stop();
}

}  // namespace
}  // namespace whorl::test
