#include <unistd.h>

#include <array>
#include <csignal>
#include <string>

#include "../workloads.hpp"

namespace rows {
namespace {

namespace io = whorl::io;
namespace net = whorl::net;

constexpr std::size_t block_bytes = 65'536;

/// One task sends a byte, and the other sends it back, so many times.
task<uint64_t> round_trips(uint64_t size, auto& ask, auto& hear, auto& reply, auto& answer) {
  const auto serve = [&]() -> task<> {
    std::array<std::byte, 64> room{};
    for (uint64_t i = 0; i < size; ++i) {
      const std::size_t count = co_await hear.read_some(room);
      co_await reply.write_all(std::span{room}.first(count));
    }
  };
  const auto client = [&]() -> task<uint64_t> {
    uint64_t sum = 0;
    for (uint64_t i = 0; i < size; ++i) {
      std::array<std::byte, 64> room{};
      co_await ask.write_all("\1");
      co_await answer.read_some(room);
      sum += std::to_integer<uint64_t>(room[0]);
    }
    co_return sum;
  };
  co_return co_await beside(serve(), client());
}

task<uint64_t> pipe(uint64_t size) {
  io::pipe_ends there = io::make_pipe();
  io::pipe_ends back = io::make_pipe();
  co_return co_await round_trips(size, there.writer, there.reader, back.writer, back.reader);
}

template <class Stream>
task<uint64_t> over_a_pair(uint64_t size) {
  auto ends = Stream::pair();
  co_return co_await round_trips(size, ends.first, ends.second, ends.second, ends.first);
}

task<uint64_t> connect(uint64_t size) {
  auto listener = net::tcp_listener::bind("127.0.0.1", 0);
  const std::uint16_t port = listener.port();
  uint64_t count = 0;
  for (; count < size; ++count) {
    const net::tcp_stream client = co_await net::tcp_stream::connect("127.0.0.1", port);
    net::tcp_stream server = co_await listener.accept();
    server.reset();  // Leaves no port in TIME_WAIT.
  }
  co_return count;
}

task<> write_pieces(auto& to, uint64_t count, std::size_t bytes_each) {
  const std::string piece(bytes_each, 'x');
  for (uint64_t i = 0; i < count; ++i) {
    co_await to.write_all(piece);
  }
  co_await io::shutdown_write(to);
}

task<uint64_t> count_pieces(net::unix_stream& from, std::size_t bytes_each) {
  std::vector<std::byte> room(block_bytes);
  uint64_t bytes = 0;
  while (const std::size_t count = co_await from.read_some(room)) {
    bytes += count;
  }
  co_return bytes / bytes_each;
}

task<uint64_t> buffered_write(uint64_t size) {
  auto ends = net::unix_stream::pair();
  io::buffered_writer writer{ends.first};
  co_return co_await beside(write_pieces(writer, size, 16), count_pieces(ends.second, 16));
}

task<uint64_t> stream_copy(uint64_t size) {
  auto source = net::unix_stream::pair();
  auto sink = net::unix_stream::pair();
  const auto copy = [&]() -> task<> {
    co_await io::copy(source.second, sink.first);
    sink.first.shutdown_write();
  };
  co_return co_await beside(write_pieces(source.first, size, block_bytes),
                            beside(copy(), count_pieces(sink.second, block_bytes)));
}

task<uint64_t> process(uint64_t size) {
  const io::command echo{"/bin/echo"};
  co_return co_await repeat(
      size, [&] { return echo.run(); },
      [](const io::process_output& done) { return done.output.size(); });
}

task<uint64_t> signal(uint64_t size) {
  io::signal_set signals{SIGUSR1};
  const auto raise_and_wait = [&] {
    bench::checked(::kill(::getpid(), SIGUSR1), "kill");
    return signals.wait();
  };
  co_return co_await repeat(size, raise_and_wait, [](int number) { return number == SIGUSR1; });
}

task<uint64_t> resolve(uint64_t size) {
  const std::string port = co_await whorl::fs::read_file("dns_port");
  const net::endpoint server{"127.0.0.1", static_cast<std::uint16_t>(std::stoi(port))};
  const net::resolver mock{{.servers = {server}}};
  co_return co_await repeat(
      size, [&] { return mock.resolve("bench.test.", 80); },
      [](const std::vector<net::endpoint>& found) { return found.size(); });
}

const bench::table stream_rows{
    {"pipe", timed<pipe>},
    {"unix", timed<over_a_pair<net::unix_stream>>},
    {"memory_stream", timed<over_a_pair<io::memory_stream>>},
    {"connect", timed<connect>},
    {"buffered_write", timed<buffered_write>},
    {"stream_copy", timed<stream_copy>},
    {"process", timed<process>},
    {"signal", timed<signal>},
    {"resolve", timed<resolve>},
};

}  // namespace
}  // namespace rows
