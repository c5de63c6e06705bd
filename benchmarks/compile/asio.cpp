// The program whose compilation is timed: an echo server, which includes only what it uses.
#include <utility>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/asio/write.hpp>

namespace asio = boost::asio;
using asio::ip::tcp;

asio::awaitable<void> echo(tcp::socket peer) {
  char buffer[4096];
  for (;;) {
    const auto count = co_await peer.async_read_some(asio::buffer(buffer), asio::use_awaitable);
    co_await asio::async_write(peer, asio::buffer(buffer, count), asio::use_awaitable);
  }
}

asio::awaitable<void> accept_all(tcp::acceptor listener) {
  for (;;) {
    auto peer = co_await listener.async_accept(asio::use_awaitable);
    asio::co_spawn(listener.get_executor(), echo(std::move(peer)), asio::detached);
  }
}

int main() {
  asio::io_context context;
  const tcp::endpoint address{asio::ip::address_v4::loopback(), 7000};
  asio::co_spawn(context, accept_all({context, address}), asio::detached);
  context.run();
}
