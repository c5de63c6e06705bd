#include <array>
#include <boost/asio/as_tuple.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/asio/write.hpp>
#include <thread>
#include <vector>

#include "bench.hpp"

namespace {

namespace asio = boost::asio;
using asio::ip::tcp;

// Naming the executor's type spares every operation a trip through the type-erased one.
using executor = asio::io_context::executor_type;
using task = asio::awaitable<void, executor>;
constexpr asio::use_awaitable_t<executor> awaited;

template <std::size_t BufferBytes>
task echo(asio::basic_stream_socket<tcp, executor> peer) {
  peer.set_option(tcp::no_delay{true});
  std::array<char, BufferBytes> buffer;
  for (;;) {
    const auto [error, count] =
        co_await peer.async_read_some(asio::buffer(buffer), asio::as_tuple(awaited));
    if (error) {
      co_return;
    }
    co_await asio::async_write(peer, asio::buffer(buffer, count), awaited);
  }
}

template <std::size_t BufferBytes>
task accept_all(asio::basic_socket_acceptor<tcp, executor> listener) {
  for (;;) {
    auto peer = co_await listener.async_accept(awaited);
    asio::co_spawn(listener.get_executor(), echo<BufferBytes>(std::move(peer)), asio::detached);
  }
}

template <std::size_t BufferBytes>
bench::report serve(bench::request request) {
  asio::io_context context{static_cast<int>(request.workers)};
  const tcp::endpoint address{asio::ip::address_v4::loopback(),
                              static_cast<std::uint16_t>(request.size)};
  asio::basic_socket_acceptor<tcp, executor> listener{context, address};
  bench::announce_port(listener.local_endpoint().port());
  asio::co_spawn(context, accept_all<BufferBytes>(std::move(listener)), asio::detached);

  std::vector<std::jthread> others;
  while (others.size() + 1 < request.workers) {
    others.emplace_back([&] { context.run(); });
  }
  context.run();
  throw std::runtime_error{"accept failed"};
}

const bench::table servers{{"echo", serve<4096>}, {"echo_large", serve<65536>}};

}  // namespace
