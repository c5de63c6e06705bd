#include <whorl/sched/blocking.hpp>

#include "support/support.hpp"
#include "support/threads.hpp"

#include <latch>
#include <memory>
#include <thread>

namespace whorl::test {
namespace {

TEST_CASE("a blocking call runs off the workers, and gives its value or exception") {
  runtime rt{each_worker_count()};
  const auto add = [](std::unique_ptr<int> a, int b) { return std::make_unique<int>(*a + b); };
  CHECK(*rt.block_on(blocking(add, std::make_unique<int>(40), 2)) == 42);
  CHECK(rt.block_on(blocking([] { return detail::context.hooks == nullptr; })));
  int place = 0;
  CHECK(&rt.block_on(blocking([&]() -> int& { return place; })) == &place);
  CHECK_THROWS_WITH(rt.block_on(blocking([] { throw std::runtime_error{"no disk"}; })), "no disk");
}

TEST_CASE("blocking calls that wait for each other all get a thread") {
  constexpr int calls = 20;
  std::latch everyone{calls};
  const auto meet = [&](std::size_t i) {
    return to_task(blocking([&everyone, i] {
      everyone.arrive_and_wait();
      return i;
    }));
  };
  CHECK(run(each_worker_count(), when_all(calls, meet)).back() == calls - 1);
}

TEST_CASE("cancelling drops a blocking call that has not started, and waits for one that has") {
  runtime_options options = each_worker_count();
  options.blocking.max_threads = 1;
  runtime rt{options};
  std::latch started{1};
  auto running = rt.submit([&] {
    return blocking([&](const std::stop_token& stop) {
      started.count_down();
      while (!stop.stop_requested()) {
        std::this_thread::sleep_for(1ms);
      }
      return 7;
    });
  });
  started.wait();
  bool ran = false;
  CHECK(code_thrown_by([&] { rt.block_on(with_timeout(5ms, blocking([&] { ran = true; }))); }) ==
        std::errc::timed_out);
  running.cancel();
  CHECK(running.get() == 7);
  rt.block_on(blocking([] {}));
  CHECK_FALSE(ran);
}

TEST_CASE("the pool keeps its minimum of threads, stops at its maximum, and shrinks when idle") {
  std::latch released{1};
  runtime rt{{.workers = 1, .blocking = {.min_threads = 2, .max_threads = 5, .keep_alive = 5ms}}};
  CHECK(rt.stats().blocking_threads == 2);
  auto calls = rt.submit(
      [&] { return when_all(8, [&](std::size_t) { return blocking([&] { released.wait(); }); }); });
  block_until([&] { return rt.stats().blocking_queued == 3 && rt.stats().blocking_threads >= 5; });
  CHECK(rt.stats().blocking_threads == 5);
  released.count_down();
  calls.get();
  block_until([] { return threads_named("whorl-blocking").size() <= 2; });
  std::this_thread::sleep_for(20ms);
  CHECK(rt.stats().blocking_threads == 2);
}

TEST_CASE("one blocking call after another needs one thread") {
  runtime rt{each_worker_count()};
  for (int i = 0; i < 100; ++i) {
    rt.block_on(blocking([] {}));
  }
  CHECK(rt.stats().blocking_threads == 1);
}

TEST_CASE("when no thread can start, a blocking call fails or waits for one that exists") {
  runtime rt{{.workers = 1}};
  {
    const thread_famine famine;
    CHECK_THROWS_WITH(rt.block_on(blocking([] {})), mentions("start a thread for a blocking call"));
  }
  rt.block_on(blocking([] {}));
  const thread_famine famine;
  const auto nap = [](std::size_t i) {
    return blocking([i] {
      std::this_thread::sleep_for(1ms);
      return i;
    });
  };
  CHECK(rt.block_on(when_all(5, nap)) == std::vector<std::size_t>{0, 1, 2, 3, 4});
}

}  // namespace
}  // namespace whorl::test
