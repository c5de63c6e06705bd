// The rows of the mixed-load table that time one kind of work beside another on every worker.

#include <whorl/whorl.hpp>

#include "bench.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <random>
#include <stdexcept>
#include <vector>

namespace lateness_rows {
namespace {

using namespace std::chrono_literals;
using whorl::task;

task<int> fib(int n) {
  if (n < 2) {
    co_return n;
  }
  const auto terms = co_await whorl::when_all(fib(n - 1), fib(n - 2));
  co_return std::get<0>(terms) + std::get<1>(terms);
}

task<> fork_for_ever() {
  for (int value = 75025; value == 75025;) {
    value = co_await fib(25);
  }
  throw std::logic_error{"fib(25) is wrong"};
}

task<> spin_for_ever() {
  // A loop without a side effect may be taken to end.
  for (const std::atomic<bool> for_ever{true}; for_ever;) {
  }
  co_return;
}

task<> sort_for_ever() {
  std::mt19937_64 random{std::random_device{}()};
  std::vector<std::uint64_t> keys(1'000'000);
  for (;;) {
    for (std::uint64_t& key : keys) {
      key = random();
      co_await whorl::checkpoint();
    }
    co_await whorl::parallel_sort(keys);
    if (keys.front() > keys[keys.size() / 2] || keys[keys.size() / 2] > keys.back()) {
      throw std::logic_error{"the keys are not sorted"};
    }
  }
}

task<> time_sleeps(std::uint64_t count) {
  co_await whorl::sleep_for(10ms);
  std::vector<double> lateness(count);
  for (double& sample : lateness) {
    const bench::stopwatch watch;
    co_await whorl::sleep_for(1ms);
    sample = watch.seconds() - 0.001;
  }
  const auto not_early = std::ranges::count_if(lateness, [](double late) { return late >= 0; });
  bench::finish(
      {static_cast<std::uint64_t>(not_early), {{"p99", bench::percentile(lateness, 0.99)}}});
}

task<> echo(whorl::net::tcp_stream peer) {
  while (auto data = co_await peer.receive()) {
    co_await peer.write_all(data.bytes());
  }
}

task<> serve_echo(std::uint64_t port) {
  auto listener = whorl::net::tcp_listener::bind("127.0.0.1", static_cast<std::uint16_t>(port));
  bench::announce_port(listener.port());
  return whorl::net::serve(std::move(listener), echo);
}

/// `Measured` ends the process, or is killed with it.
template <task<> (*Hog)(), task<> (*Measured)(std::uint64_t)>
bench::report beside(bench::request request) {
  whorl::run({.workers = request.workers}, whorl::with_scope([&](whorl::scope& tasks) -> task<> {
               for (unsigned i = 0; i < request.workers; ++i) {
                 tasks.spawn(Hog);
               }
               co_await Measured(request.size);
             }));
  return {};
}

const bench::table lateness{
    {"late_fork_join", beside<fork_for_ever, time_sleeps>},
    {"late_spin", beside<spin_for_ever, time_sleeps>},
    {"echo_sort", beside<sort_for_ever, serve_echo>},
};

}  // namespace
}  // namespace lateness_rows
