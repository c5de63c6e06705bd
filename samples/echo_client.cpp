// Drives an echo server with one message in flight on each connection, checks every byte that comes
// back, and reports the rate and the round trips.

#include <whorl/whorl.hpp>

#include <fmt/format.h>
#include <CLI/CLI.hpp>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <map>
#include <random>
#include <stdexcept>
#include <vector>

namespace {

using namespace std::chrono_literals;
using whorl::clock;
using whorl::net::tcp_stream;
using seconds = std::chrono::duration<double>;

struct settings {
  std::string host = "127.0.0.1";
  std::uint16_t port = 7000;
  std::size_t connections = 50;
  std::size_t bytes = 64;
  double duration = 2;
};

/// How long the server may take over a connection, or over the last message.
constexpr seconds patience = 10s;

/// Counts round trips in buckets that are 1% wide, so that memory does not grow with the run.
class histogram {
 public:
  void add(seconds sample) {
    ++counts_[std::lround(std::log(std::max(sample.count(), 1e-9)) * buckets_per_e)];
    ++total_;
  }

  void add(const histogram& other) {
    for (const auto& [bucket, count] : other.counts_) {
      counts_[bucket] += count;
    }
    total_ += other.total_;
  }

  [[nodiscard]] double total() const { return total_; }

  [[nodiscard]] double microseconds_at(double fraction) const {
    double seen = 0;
    const auto found = std::ranges::find_if(
        counts_, [&](const auto& entry) { return (seen += entry.second) >= fraction * total_; });
    return std::exp(static_cast<double>(found->first) / buckets_per_e) * 1e6;
  }

 private:
  static constexpr double buckets_per_e = 100;

  std::map<long, double> counts_;
  double total_ = 0;
};

whorl::task<> expect_back(tcp_stream& server, std::span<const std::byte> sent) {
  while (!sent.empty()) {
    const whorl::io::buffer reply = co_await server.receive();
    if (!reply) {
      throw std::runtime_error{"the server closed a connection"};
    }
    if (reply.size() > sent.size() ||
        std::memcmp(reply.bytes().data(), sent.data(), reply.size()) != 0) {
      throw std::runtime_error{"the server sent back other bytes than it was given"};
    }
    sent = sent.subspan(reply.size());
  }
}

/// Each message is another stretch of `noise`, so that a stale or misdirected reply is noticed.
whorl::task<histogram> converse(tcp_stream server, std::span<const std::byte> noise,
                                std::size_t bytes, clock::time_point until) {
  std::minstd_rand places{server.local_endpoint().port()};
  histogram round_trips;
  clock::time_point sent_at = clock::now();
  do {
    const auto message = noise.subspan(places() % (noise.size() - bytes), bytes);
    // At once, or a message that is larger than the sockets' buffers would never get through.
    co_await whorl::when_all(server.write_all(message), expect_back(server, message));
    const clock::time_point now = clock::now();
    round_trips.add(now - std::exchange(sent_at, now));
  } while (sent_at < until);
  co_return round_trips;
}

whorl::task<> drive(const settings& load) {
  std::vector<std::byte> noise(load.bytes + 65'536);
  std::ranges::generate(noise, [random = std::minstd_rand{std::random_device{}()}]() mutable {
    return static_cast<std::byte>(random() >> 8U);
  });

  std::vector<tcp_stream> servers(load.connections);
  for (tcp_stream& server : servers) {
    server = co_await whorl::with_timeout(patience, tcp_stream::connect(load.host, load.port));
  }

  const clock::time_point start = clock::now();
  const auto until = start + std::chrono::ceil<clock::duration>(seconds{load.duration});
  std::vector<whorl::task<histogram>> conversations;
  conversations.reserve(servers.size());
  for (tcp_stream& server : servers) {
    conversations.push_back(converse(std::move(server), noise, load.bytes, until));
  }
  const std::vector<histogram> each =
      co_await whorl::with_deadline(until + patience, whorl::when_all(std::move(conversations)));
  const seconds lasted = clock::now() - start;

  histogram all;
  for (const histogram& one : each) {
    all.add(one);
  }
  fmt::print("{:.0f} messages of {} bytes on {} connections, every byte checked\n", all.total(),
             load.bytes, load.connections);
  fmt::print("{:.0f} messages/s\n", all.total() / lasted.count());
  fmt::print("round trip: p50 {:.0f} us, p99 {:.0f} us, p99.9 {:.0f} us\n",
             all.microseconds_at(0.5), all.microseconds_at(0.99), all.microseconds_at(0.999));
}

}  // namespace

int main(int argc, char** argv) try {
  settings load;
  std::size_t workers = 1;

  CLI::App app{"A load generator for a TCP echo server."};
  app.option_defaults()->always_capture_default();
  app.add_option("--host", load.host, "The server's address");
  app.add_option("--port", load.port, "The server's port");
  app.add_option("--connections", load.connections, "Connections")->check(CLI::Range(1, 1'000'000));
  app.add_option("--bytes", load.bytes, "The size of a message")->check(CLI::Range(1, 1 << 30));
  app.add_option("--seconds", load.duration, "How long to go on")->check(CLI::Range(0.0, 86'400.0));
  app.add_option("--workers", workers, "Threads; 0 is one a processor")->check(CLI::Range(0, 1024));
  CLI11_PARSE(app, argc, argv);

  whorl::run({.workers = workers}, drive(load));
} catch (const std::exception& error) {
  fmt::print(stderr, "echo_client: {}\n", error.what());
  return 1;
}
