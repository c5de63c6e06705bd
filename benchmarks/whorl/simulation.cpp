#include <whorl/testing.hpp>
#include <whorl/whorl.hpp>

#include <chrono>
#include <string>

#include "bench.hpp"

namespace {

whorl::task<bool> count_under_lock() {
  whorl::mutex lock;
  int count = 0;
  co_await whorl::when_all(4, [&](std::size_t /*task*/) -> whorl::task<> {
    for (int i = 0; i < 10; ++i) {
      const whorl::mutex::guard held = co_await lock.lock();
      const int before = count;
      co_await whorl::yield();
      count = before + 1;
    }
  });
  co_return count == 40;
}

whorl::task<> simulated_echo_handler(whorl::net::tcp_stream peer) {
  while (auto data = co_await peer.receive()) {
    co_await peer.write_all(data.bytes());
  }
}

whorl::task<bool> simulated_client(std::size_t number) {
  whorl::net::tcp_stream server = co_await whorl::net::tcp_stream::connect("10.0.0.1", 7);
  const std::string message(64, static_cast<char>('a' + number));
  bool is_right = true;
  for (int i = 0; i < 5 && is_right; ++i) {
    co_await server.write_all(message);
    std::string reply;
    while (is_right && reply.size() < message.size()) {
      const whorl::io::buffer data = co_await server.receive();
      reply += data.text();
      is_right = data && message.starts_with(reply);
    }
  }
  co_return is_right;
}

whorl::task<bool> echo_three_clients() {
  whorl::task<> server =
      whorl::net::serve(whorl::net::tcp_listener::bind("10.0.0.1", 7), simulated_echo_handler);
  const auto ended = co_await whorl::race(whorl::when_all(3, simulated_client), std::move(server));
  co_return std::get<0>(ended.values) == std::vector<bool>(3, true);
}

whorl::task<bool> time_out_for_a_day() {
  const whorl::clock::time_point start = whorl::clock::now();
  whorl::event never;
  for (int minute = 0; minute < 24 * 60; ++minute) {
    std::ignore =
        co_await whorl::as_result(whorl::with_timeout(std::chrono::minutes{1}, never.wait()));
  }
  co_return whorl::clock::now() - start == std::chrono::days{1};
}

template <whorl::task<bool> (*Scenario)()>
bench::report time_simulated_runs(bench::request request) {
  return bench::timed([&] {
    std::uint64_t passed = 0;
    for (std::uint64_t seed = 1; seed <= request.size; ++seed) {
      passed += whorl::testing::simulate(seed, Scenario) ? 1 : 0;
    }
    return passed;
  });
}

const bench::table simulated_runs{
    {"simulated_locks", time_simulated_runs<count_under_lock>},
    {"simulated_echo", time_simulated_runs<echo_three_clients>},
    {"simulated_day", time_simulated_runs<time_out_for_a_day>},
};

}  // namespace
