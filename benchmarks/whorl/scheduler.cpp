#include <whorl/whorl.hpp>

#include "bench.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <numeric>
#include <optional>
#include <vector>

namespace scheduler_rows {
namespace {

using namespace std::chrono_literals;
using std::uint64_t;
using whorl::task;

/// Shares `size` steps among 100 tasks, and adds up what they give.
task<uint64_t> among_100_tasks(uint64_t size, auto work) {
  const std::vector<uint64_t> counts =
      co_await whorl::when_all(100, [&](std::size_t) { return work(size / 100); });
  co_return std::reduce(counts.begin(), counts.end());
}

task<> set_byte(char* byte) {
  *byte = 1;
  co_return;
}

task<uint64_t> spawn(uint64_t size) {
  std::vector<char> done(size);
  co_await whorl::with_scope([&](whorl::scope& tasks) -> task<> {
    for (char& byte : done) {
      tasks.spawn(set_byte, &byte);
    }
    co_return;
  });
  co_return std::ranges::count(done, 1);
}

task<uint64_t> yield(uint64_t size) {
  return among_100_tasks(size, [](uint64_t times) -> task<uint64_t> {
    uint64_t count = 0;
    for (; count < times; ++count) {
      co_await whorl::yield();
    }
    co_return count;
  });
}

task<uint64_t> ping_pong(uint64_t size) {
  const whorl::channel<uint64_t> ping{1};
  const whorl::channel<uint64_t> pong{1};
  co_return co_await whorl::with_scope([&](whorl::scope& tasks) -> task<uint64_t> {
    tasks.spawn([&]() -> task<> {
      while (const std::optional<uint64_t> value = co_await ping.receive()) {
        co_await pong.send(*value + 1);
      }
    });
    uint64_t value = 0;
    for (uint64_t i = 0; i < size; ++i) {
      co_await ping.send(value);
      value = *co_await pong.receive();
    }
    ping.close();
    co_return value;
  });
}

task<> send_numbers(whorl::channel<uint64_t> to, uint64_t count) {
  for (uint64_t i = 0; i < count; ++i) {
    co_await to.send(i);
  }
}

task<uint64_t> fan_in(uint64_t size) {
  const whorl::channel<uint64_t> values{1024};
  co_return co_await whorl::with_scope([&](whorl::scope& tasks) -> task<uint64_t> {
    for (int i = 0; i < 4; ++i) {
      tasks.spawn(send_numbers, values, size / 4);
    }
    uint64_t sum = 0;
    for (uint64_t i = 0; i < size; ++i) {
      sum += *co_await values.receive();
    }
    co_return sum;
  });
}

task<> increment(whorl::mutex& lock, uint64_t& counter, uint64_t times) {
  for (uint64_t i = 0; i < times; ++i) {
    const auto held = co_await lock.lock();
    ++counter;
  }
}

task<uint64_t> mutex(uint64_t size) {
  whorl::mutex lock;
  uint64_t counter = 0;
  co_await whorl::when_all(100, [&](std::size_t) { return increment(lock, counter, size / 100); });
  co_return counter;
}

task<uint64_t> timeout(uint64_t size) {
  return among_100_tasks(size, [](uint64_t times) -> task<uint64_t> {
    uint64_t in_time = 0;
    for (uint64_t i = 0; i < times; ++i) {
      const auto ended = co_await whorl::as_result(whorl::with_timeout(10s, whorl::yield()));
      in_time += static_cast<uint64_t>(ended.has_value());
    }
    co_return in_time;
  });
}

task<> sleep_an_hour(std::atomic<uint64_t>* asleep) {
  ++*asleep;
  co_await whorl::sleep_for(1h);
}

/// Ends when `count` more tasks have begun to sleep.
task<> add_sleepers(whorl::scope& tasks, std::atomic<uint64_t>& asleep, uint64_t count) {
  const uint64_t total = asleep + count;
  for (uint64_t i = 0; i < count; ++i) {
    tasks.spawn(sleep_an_hour, &asleep);
  }
  while (asleep < total) {
    co_await whorl::yield();
  }
}

task<> sleepers(uint64_t size) {
  std::atomic<uint64_t> asleep{0};
  co_await whorl::with_scope([&](whorl::scope& tasks) -> task<> {
    const double before = bench::resident_bytes();
    co_await add_sleepers(tasks, asleep, size);
    bench::finish({asleep, {{"bytes", bench::resident_bytes() - before}}});
  });
}

task<> fit(uint64_t mebibytes) {
  std::atomic<uint64_t> asleep{0};
  co_await whorl::with_scope([&](whorl::scope& tasks) -> task<> {
    const double limit = bench::resident_bytes() + static_cast<double>(mebibytes << 20U);
    while (bench::resident_bytes() < limit) {
      co_await add_sleepers(tasks, asleep, 500);
    }
    bench::finish({asleep, {}});
  });
}

/// For a workload that reports and ends the process itself.
template <task<> (*Workload)(uint64_t)>
bench::report self_reporting(bench::request request) {
  whorl::run({.workers = request.workers}, Workload(request.size));
  return {};
}

template <task<uint64_t> (*Workload)(uint64_t)>
bench::report timed(bench::request request) {
  whorl::runtime rt{{.workers = request.workers}};
  return bench::timed([&] { return rt.block_on(Workload(request.size)); });
}

const bench::table scheduler{
    {"spawn", timed<spawn>},
    {"yield", timed<yield>},
    {"ping_pong", timed<ping_pong>},
    {"fan_in", timed<fan_in>},
    {"mutex", timed<mutex>},
    {"timeout", timed<timeout>},
    {"sleepers", self_reporting<sleepers>},
    {"fit", self_reporting<fit>},
};

}  // namespace
}  // namespace scheduler_rows
