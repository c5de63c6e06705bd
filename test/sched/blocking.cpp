#include <whorl/sched/blocking.hpp>

#include "support/support.hpp"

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

}  // namespace
}  // namespace whorl::test
