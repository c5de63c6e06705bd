#include <array>
#include <atomic>

#include "../workloads.hpp"

namespace rows {
namespace {

task<uint64_t> semaphore(uint64_t size) {
  whorl::semaphore permits{10};
  co_return co_await among_100_tasks(size, [&](uint64_t times) -> task<uint64_t> {
    uint64_t count = 0;
    for (; count < times; ++count) {
      const auto held = co_await permits.acquire();
      co_await whorl::yield();
    }
    co_return count;
  });
}

task<uint64_t> shared_mutex(uint64_t size) {
  whorl::shared_mutex lock;
  uint64_t written = 0;
  const uint64_t read = co_await among_100_tasks(size, [&](uint64_t times) -> task<uint64_t> {
    uint64_t reads = 0;
    for (uint64_t i = 0; i < times; ++i) {
      if (i % 10 == 0) {
        const auto held = co_await lock.lock();
        ++written;
      } else {
        const auto held = co_await lock.lock_shared();
        reads += static_cast<uint64_t>(written > 0);
      }
    }
    co_return reads;
  });
  co_return read + written;
}

task<uint64_t> condition(uint64_t size) {
  whorl::mutex lock;
  whorl::condition_variable changed;
  uint64_t turn = 0;
  co_await whorl::when_all(2, [&](uint64_t player) -> task<> {
    for (uint64_t i = 0; i < size / 2; ++i) {
      auto held = co_await lock.lock();
      co_await changed.wait(held, [&] { return turn % 2 == player; });
      ++turn;
      changed.notify_one();
    }
  });
  co_return turn;
}

task<uint64_t> event(uint64_t size) {
  std::array<whorl::event, 2> turns;
  turns[0].set();
  co_return co_await sum_of_tasks(2, [&](uint64_t player) -> task<uint64_t> {
    uint64_t taken = 0;
    for (; taken < size / 2; ++taken) {
      co_await turns[player].wait();
      turns[player].reset();
      turns[1 - player].set();
    }
    co_return taken;
  });
}

task<bench::report> latch(uint64_t size) {
  whorl::latch gate{1};
  std::atomic<uint64_t> passed{0};
  const auto pass = [&]() -> task<> {
    co_await gate.wait();
    ++passed;
  };
  bench::stopwatch watch;
  co_await whorl::with_scope([&](whorl::scope& tasks) -> task<> {
    co_await start_waiters(tasks, size, std::cref(pass));
    watch = {};
    gate.count_down();
  });
  co_return watch.report_of(passed);
}

task<uint64_t> wait_group(uint64_t size) {
  whorl::wait_group pending;
  uint64_t count = 0;
  for (; count < size; ++count) {
    pending.add();
    pending.done();
    co_await pending.wait();
  }
  co_return count;
}

task<uint64_t> barrier(uint64_t size) {
  whorl::barrier round{100};
  const uint64_t leaders = co_await among_100_tasks(size, [&](uint64_t rounds) {
    return repeat(rounds, [&] { return round.arrive_and_wait(); });
  });
  co_return leaders * 100;
}

task<uint64_t> once(uint64_t size) {
  whorl::once<uint64_t> value;
  co_return co_await among_100_tasks(
      size, [&](uint64_t times) { return repeat(times, [&] { return value.get(one); }); });
}

const bench::table lock_rows{
    {"semaphore", timed<semaphore>}, {"shared_mutex", timed<shared_mutex>},
    {"condition", timed<condition>}, {"event", timed<event>},
    {"latch", self_timed<latch>},    {"wait_group", timed<wait_group>},
    {"barrier", timed<barrier>},     {"once", timed<once>},
};

}  // namespace
}  // namespace rows
