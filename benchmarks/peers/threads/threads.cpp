// The workloads of the "threads" table, with an operating-system thread for each task.
#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "bench.hpp"

namespace {

// Process identifiers are shared with the whole machine, which may have only 32,768.
constexpr std::uint64_t max_threads = 10'000;

std::uint64_t within_cap(std::uint64_t count) {
  if (count > max_threads) {
    throw std::length_error{"at most 10,000 threads are started"};
  }
  return count;
}

bench::report spawn(bench::request request) {
  std::vector<char> done(within_cap(request.size));
  return bench::timed([&] {
    std::vector<std::jthread> threads;
    threads.reserve(done.size());
    for (char& flag : done) {
      threads.emplace_back([&flag] { flag = 1; });
    }
    threads.clear();
    return std::ranges::count(done, 1);
  });
}

// A channel of capacity 1 for two threads that take turns, so that a sender never finds it full.
class mailbox {
 public:
  void send(std::uint64_t value) {
    {
      const std::scoped_lock lock{mutex_};
      value_ = value;
    }
    filled_.notify_one();
  }

  std::uint64_t receive() {
    std::unique_lock lock{mutex_};
    filled_.wait(lock, [&] { return value_.has_value(); });
    return std::exchange(value_, std::nullopt).value();
  }

 private:
  std::mutex mutex_;
  std::condition_variable filled_;
  std::optional<std::uint64_t> value_;
};

bench::report ping_pong(bench::request request) {
  mailbox ping;
  mailbox pong;
  return bench::timed([&] {
    const std::jthread partner{[&] {
      for (std::uint64_t i = 0; i < request.size; ++i) {
        pong.send(ping.receive() + 1);
      }
    }};
    std::uint64_t value = 0;
    for (std::uint64_t i = 0; i < request.size; ++i) {
      ping.send(value);
      value = pong.receive();
    }
    return value;
  });
}

std::atomic<std::uint64_t> asleep;

// Returns when `count` more threads have begun to sleep.
void add_sleepers(std::uint64_t count) {
  const std::uint64_t total = within_cap(asleep + count);
  for (std::uint64_t i = 0; i < count; ++i) {
    std::thread{[] {
      ++asleep;
      std::this_thread::sleep_for(std::chrono::hours{1});
    }}.detach();
  }
  while (asleep < total) {
    std::this_thread::yield();
  }
}

bench::report sleepers(bench::request request) {
  const double before = bench::resident_bytes();
  add_sleepers(request.size);
  bench::finish({asleep, {{"bytes", bench::resident_bytes() - before}}});
}

bench::report fit(bench::request request) {
  const double limit = bench::resident_bytes() + static_cast<double>(request.size << 20);
  try {
    while (bench::resident_bytes() < limit && asleep < max_threads) {
      add_sleepers(500);
    }
  } catch (const std::system_error&) {
    // The system refused a thread: that too is an answer to how many fit.
    bench::finish({asleep, {}});
  }
  bench::finish({asleep, {}});
}

const bench::table threads{
    {"spawn", spawn},
    {"ping_pong", ping_pong},
    {"sleepers", sleepers},
    {"fit", fit},
};

}  // namespace
