#include <whorl/net/unix_socket.hpp>

#include <whorl/net/serve.hpp>
#include <whorl/scope/race.hpp>

#include "support/descriptors.hpp"

#include <sys/socket.h>

#include <array>
#include <cstring>

namespace whorl::test {
namespace {

using net::unix_listener;
using net::unix_stream;

std::string abstract_path() {
  return '\0' + ("whorl-test-" + std::to_string(::getpid()));
}

void send_with_a_descriptor(int socket, char letter) {
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  iovec piece{.iov_base = &letter, .iov_len = 1};
  msghdr message{};
  message.msg_iov = &piece;
  message.msg_iovlen = 1;
  message.msg_control = control.data();
  message.msg_controllen = control.size();
  cmsghdr* const header = CMSG_FIRSTHDR(&message);
  header->cmsg_len = CMSG_LEN(sizeof(int));
  header->cmsg_level = SOL_SOCKET;
  header->cmsg_type = SCM_RIGHTS;
  std::memcpy(CMSG_DATA(header), &socket, sizeof socket);
  ::sendmsg(socket, &message, 0);
}

TEST_CASE("a Unix socket is served at a path or at an abstract name") {
  const std::string file =
      std::filesystem::temp_directory_path() / ("socket" + std::to_string(::getpid()));
  const std::string path = GENERATE(true, false) ? file : abstract_path();
  unix_listener listener = unix_listener::bind(path);
  CHECK(code_thrown_by([&] { unix_listener::bind(path); }) == std::errc::address_in_use);

  const auto greet = [](unix_stream peer) -> task<> {
    const std::string name = co_await receive_all(peer);
    co_await peer.write_all("hello, " + name);
  };
  std::string reply;
  const auto visit = [&]() -> task<> {
    unix_stream server = co_await unix_stream::connect(path);
    co_await server.write_all("you");
    server.shutdown_write();
    reply = co_await receive_all(server);
  };
  std::ignore = run(race(visit(), net::serve(std::move(listener), greet)));
  CHECK(reply == "hello, you");
  std::filesystem::remove(file);
}

TEST_CASE("a Unix connect waits while the listener's queue is full") {
  const unix_listener original = unix_listener::bind(abstract_path());
  REQUIRE(::listen(original.native_handle(), 0) == 0);
  unix_listener listener = unix_listener::adopt(unique_fd{::dup(original.native_handle())});
  runtime rt;
  const unix_stream filler = rt.block_on(unix_stream::connect(abstract_path()));
  handle<unix_stream> second = rt.submit(&unix_stream::connect, abstract_path());
  rt.block_on(sleep_for(3ms));
  CHECK_FALSE(second.is_ready());
  rt.block_on(listener.accept());
  CHECK(second.get());
}

TEST_CASE("the two ends of a pair talk to each other") {
  auto [left, right] = unix_stream::pair();
  unix_stream adopted = unix_stream::adopt(unique_fd{::dup(right.native_handle())});
  CHECK(std::get<0>(run(when_all(receive_all(adopted, 2), left.write_all("hi")))) == "hi");
}

TEST_CASE("a read that stops at a passed descriptor does not hide the bytes behind it") {
  auto ends = unix_stream::pair();
  const auto send_both = [&]() -> task<> {
    co_await sleep_for(1ms);
    send_with_a_descriptor(ends.first.native_handle(), 'a');
    send_with_a_descriptor(ends.first.native_handle(), 'b');
  };
  const auto got = run({.workers = 1}, when_all(receive_all(ends.second, 2), send_both()));
  CHECK(std::get<0>(got) == "ab");
}

TEST_CASE("a bad path is named, and never cut short") {
  CHECK_THROWS_WITH(run(unix_stream::connect("no-such-socket")),
                    "connect no-such-socket: No such file or directory");
  CHECK(code_thrown_by([] { unix_listener::bind(std::string(108, 'x')); }) ==
        std::errc::filename_too_long);
  CHECK_THROWS_WITH(unix_listener::bind(std::string_view{"a\0b", 3}), mentions("not a path"));
}

}  // namespace
}  // namespace whorl::test
