#include <whorl/sched/blocking.hpp>

#include "sched/hogs.hpp"
#include "sched/limited_runtime.hpp"

#include <atomic>
#include <fstream>
#include <random>
#include <string>
#include <thread>

namespace whorl::test {
namespace {

/// A runtime without the monitor, which would make up for a lost wake-up.
runtime unmonitored(std::size_t workers) {
  return limited_runtime({.workers = workers}, {.has_monitor = false});
}

/// Lets the workers get to some point of searching, polling or falling asleep.
void dawdle(std::minstd_rand& random, unsigned most_nanoseconds = 80'000) {
  const clock::time_point until =
      clock::now() + std::chrono::nanoseconds{random() % most_nanoseconds};
  while (clock::now() < until) {
  }
}

TEST_CASE("work from outside wakes a worker, whenever it comes") {
  runtime rt = unmonitored(each_worker_count().workers);
  std::minstd_rand random{1};
  int sum = 0;
  for (int i = 0; i < 500; ++i) {
    event go;
    dawdle(random);
    auto waiting = rt.submit([&]() -> task<int> {
      co_await go.wait();
      co_return co_await blocking([] { return 1; });
    });
    dawdle(random);
    go.set();
    sum += waiting.get();
  }
  CHECK(sum == 500);
}

// The submitter never blocks, so it keeps a processor of its own, and is in time for the moment
// between the worker's last search and its sleep.
TEST_CASE("work that comes just as a worker falls asleep is not left until the next") {
  std::atomic<int> done{0};
  runtime rt = unmonitored(1);
  std::minstd_rand random{3};
  int submitted = 0;
  for (const clock::time_point end = clock::now() + 150ms; clock::now() < end;) {
    rt.submit([&] { ++done; });
    for (++submitted; done != submitted;) {
    }
    dawdle(random, 1U << (random() % 18));
  }
  CHECK(done == submitted);
}

TEST_CASE("tasks that can only finish together each get a worker, without the monitor") {
  const std::size_t workers = each_worker_count().workers;
  runtime rt = unmonitored(workers);
  std::minstd_rand random{2};
  std::size_t met = 0;
  for (int i = 0; i < 200; ++i) {
    std::latch everyone{static_cast<std::ptrdiff_t>(workers)};
    std::vector<handle<>> meeting;
    for (std::size_t j = 0; j < workers; ++j) {
      dawdle(random);
      meeting.push_back(rt.submit([&] { everyone.arrive_and_wait(); }));
    }
    for (handle<>& member : meeting) {
      member.get();
      ++met;
    }
  }
  CHECK(met == 200 * workers);
}

TEST_CASE("ready awaits, ping-pong and fork-join let others through without the monitor") {
  hogs hog;
  const std::size_t workers = each_worker_count().workers;
  const auto how =
      GENERATE(&hogs::await_what_is_ready, &hogs::play_ping_pong, &hogs::fork_for_ever);
  runtime rt = unmonitored(workers);
  for (std::size_t i = 0; i < workers; ++i) {
    rt.submit([&] { return (hog.*how)(); });
  }
  block_until([&] { return hog.started() == workers; });
  rt.submit([] { return sleep_for(1ms); }).get();
  CHECK(rt.submit([] { return count_leaves(8); }).get() == 256);
  hog.end();
}

long switches_of_runtime_threads() {
  long total = 0;
  for (const std::filesystem::path& thread : threads_named("whorl-")) {
    std::ifstream status{thread / "status"};
    for (std::string word; status >> word;) {
      if (long count = 0; word.ends_with("ctxt_switches:") && status >> count) {
        total += count;
      }
    }
  }
  return total;
}

TEST_CASE("an idle runtime has no wake-ups, even with tasks that wait") {
  letterbox box;
  runtime rt{each_worker_count()};
  rt.submit(&letterbox::read, &box);
  rt.submit([] { return sleep_for(1h); });
  rt.block_on(count_leaves(12));

  // It takes a moment to settle. A periodic wake-up would never leave it alone for this long.
  bool was_quiet = false;
  for (int attempt = 0; attempt < 50 && !was_quiet; ++attempt) {
    const long before = switches_of_runtime_threads();
    REQUIRE(before != 0);
    std::this_thread::sleep_for(120ms);
    was_quiet = switches_of_runtime_threads() == before;
  }
  CHECK(was_quiet);
}

}  // namespace
}  // namespace whorl::test
