// The client of every server workload; benchmarks/README.md has its command line.
//
// Each connection has one message in flight, which costs one send and one receive. With one
// connection the client sleeps until its reply comes, as real ones do. With more it polls, so that
// no server pays for waking it.
#include <sys/epoll.h>

#include <algorithm>
#include <array>
#include <iostream>
#include <optional>
#include <random>
#include <stdexcept>
#include <thread>

#include "bench.hpp"
#include "connection.hpp"

namespace {

constexpr double patience_seconds = 5;
constexpr std::size_t distinct_messages = 4093;

struct plan {
  bench::transport transport;
  bool reconnect;
  std::uint16_t port;
  std::size_t connections;
  std::size_t bytes;
  double rate;
};

struct client {
  std::optional<bench::connection> link;
  std::span<const char> awaited;
  double sent_at = 0;
};

class load {
 public:
  explicit load(const plan& what)
      : plan_{what},
        clients_(what.connections),
        noise_(what.bytes + distinct_messages),
        reply_(what.bytes) {
    std::ranges::generate(
        noise_, [random = std::minstd_rand{}]() mutable { return static_cast<char>(random()); });
    // One at a time, each proved by an echo, so that no listener's backlog overflows.
    for (client& each : clients_) {
      connect(each);
      send(each);
      await_replies(0);
    }
  }

  /// Keeps every connection busy for `seconds`, and returns with nothing in flight.
  bench::report run(double seconds) {
    round_trips_.clear();
    batches_ = 0;
    const double start = next_send_ = clock_.seconds();
    if (seconds > 0) {
      std::ranges::for_each(clients_, [&](client& each) { send_next(each); });
      await_replies(start + seconds);
    }
    const double elapsed = clock_.seconds() - start;
    return {round_trips_.size(),
            {{"seconds", elapsed},
             {"p50", bench::percentile(round_trips_, 0.5)},
             {"p99", bench::percentile(round_trips_, 0.99)},
             {"backlog", static_cast<double>(round_trips_.size()) / std::max(batches_, 1.0)}}};
  }

 private:
  void connect(client& each) const {
    each.link.emplace(plan_.transport, plan_.port);
    epoll_event interest{.events = EPOLLIN | EPOLLET, .data{.ptr = &each}};
    bench::checked(epoll_ctl(epoll_, EPOLL_CTL_ADD, each.link->descriptor(), &interest),
                   "epoll_ctl");
  }

  void send(client& each) {
    // Messages differ, so a stale reply, or one meant for another connection, is caught.
    each.awaited = std::span{noise_}.subspan(sent_++ % distinct_messages, plan_.bytes);
    each.sent_at = clock_.seconds();
    each.link->send(each.awaited);
    ++in_flight_;
  }

  void send_next(client& each) {
    if (plan_.rate > 0) {
      next_send_ = std::max(next_send_ + 1 / plan_.rate, clock_.seconds());
      std::this_thread::sleep_for(std::chrono::duration<double>{next_send_ - clock_.seconds()});
    }
    if (plan_.reconnect) {
      connect(each);
    }
    send(each);
  }

  // Checks what has arrived, and returns whether that completes the reply.
  bool receive(client& each) {
    while (const std::size_t count = each.link->receive(reply_)) {
      if (count > each.awaited.size() ||
          !std::equal(reply_.data(), reply_.data() + count, each.awaited.data())) {
        throw std::runtime_error{"a reply differs from the message that was sent"};
      }
      each.awaited = each.awaited.subspan(count);
      if (each.awaited.empty()) {
        return true;
      }
    }
    return false;
  }

  // Follows each reply with another message until `end`.
  void await_replies(double end) {
    while (in_flight_ > 0) {
      for (const epoll_event& event : await_events()) {
        client& each = *static_cast<client*>(event.data.ptr);
        if (!receive(each)) {
          continue;
        }
        const double now = clock_.seconds();
        round_trips_.push_back(now - each.sent_at);
        --in_flight_;
        if (now < end) {
          send_next(each);
        }
      }
    }
  }

  std::span<const epoll_event> await_events() {
    const double start = clock_.seconds();
    while (clock_.seconds() - start < patience_seconds) {
      const int count = epoll_wait(epoll_, events_.data(), static_cast<int>(events_.size()),
                                   clients_.size() == 1 ? 1000 : 0);
      if (bench::checked(count, "epoll_wait") > 0) {
        ++batches_;
        return {events_.data(), static_cast<std::size_t>(count)};
      }
    }
    throw std::runtime_error{"the server has not answered for five seconds"};
  }

  plan plan_;
  bench::stopwatch clock_;
  int epoll_ = bench::checked(epoll_create1(0), "epoll_create1");
  std::array<epoll_event, 256> events_{};
  std::vector<client> clients_;
  std::vector<char> noise_;
  std::vector<char> reply_;
  std::vector<double> round_trips_;
  std::size_t sent_ = 0;
  std::size_t in_flight_ = 0;
  double next_send_ = 0;
  double batches_ = 0;
};

}  // namespace

int main(int argc, char** argv) try {
  using enum bench::transport;
  const std::map<std::string, bench::transport> modes{
      {"tcp", tcp}, {"churn", tcp}, {"tls", tls}, {"udp", udp}};
  const std::vector<std::string> args{argv + 1, argv + argc};
  if (args.size() != 7 || !modes.contains(args[0])) {
    std::cerr << "usage: echo_load tcp|churn|tls|udp PORT CONNECTIONS BYTES RATE WARM_UP SECONDS\n";
    return 2;
  }
  load clients{{.transport = modes.at(args[0]),
                .reconnect = args[0] == "churn",
                .port = static_cast<std::uint16_t>(std::stoul(args[1])),
                .connections = std::stoul(args[2]),
                .bytes = std::stoul(args[3]),
                .rate = std::stod(args[4])}};
  clients.run(std::stod(args[5]));
  bench::announce_ready();
  bench::print(clients.run(std::stod(args[6])));
  std::cin.get();  // The connections stay open while the harness looks at the server.
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
