#include <whorl/sched/blocking.hpp>
#include <whorl/scope/with_priority.hpp>

#include "sched/hogs.hpp"

#include <array>
#include <atomic>
#include <cstdlib>

namespace whorl::test {
namespace {

task<priority> priority_after_waiting() {
  co_await yield();
  co_await sleep_for(100us);
  co_await blocking([] {});
  co_return current_priority();
}

task<priority> priority_of_a_spawn() {
  return with_scope([](scope& children) { return children.spawn(priority_after_waiting); });
}

TEST_CASE("a priority lasts for a stretch of code, and children inherit it") {
  const priority level = GENERATE(priority::high, priority::background);
  const auto observe = [&]() -> task<std::array<priority, 4>> {
    const auto inside = co_await with_priority(
        level, when_all(priority_after_waiting(), priority_of_a_spawn(),
                        with_priority(priority::normal, priority_after_waiting())));
    co_return {std::get<0>(inside), std::get<1>(inside), std::get<2>(inside), current_priority()};
  };
  CHECK(run(each_worker_count(), observe) ==
        std::array{level, level, priority::normal, priority::normal});
}

TEST_CASE("errors and timeouts pass through a priority") {
  runtime rt{each_worker_count()};
  CHECK_THROWS_WITH(rt.block_on(with_priority(priority::high, fail_with("broken"))), "broken");
  CHECK(code_thrown_by([&] {
          rt.block_on(with_timeout(1ms, with_priority(priority::background, forever())));
        }) == std::errc::timed_out);
}

TEST_CASE("of every 32 turns, high has 27, normal 4 and background 1") {
  std::array<int, 3> turns{};
  int left = 3200;
  const auto take_turns = [&]() -> task<> {
    for (; left > 0; --left) {
      ++turns.at(static_cast<std::size_t>(current_priority()));
      co_await yield();
    }
  };
  run({.workers = 1}, when_all(with_priority(priority::background, take_turns()),
                               with_priority(priority::high, take_turns()), take_turns()));
  CHECK(std::abs(turns[0] - 100) <= 10);
  CHECK(std::abs(turns[1] - 400) <= 20);
  CHECK(std::abs(turns[2] - 2700) <= 30);
}

TEST_CASE("no priority starves beside endless work of another") {
  hogs hog;
  const runtime_options options = each_worker_count();
  runtime rt{options};
  const priority hogs_level = GENERATE(priority::high, priority::background);
  for (std::size_t i = 0; i < 2 * options.workers; ++i) {
    rt.submit([&] { return with_priority(hogs_level, hog.fork_for_ever()); });
  }
  block_until([&] { return hog.started() == 2 * options.workers; });
  for (const priority level : {priority::background, priority::normal, priority::high}) {
    CHECK(rt.block_on(with_priority(level, priority_after_waiting())) == level);
    CHECK(rt.block_on(with_priority(level, count_leaves(6))) == 64);
  }
  hog.end();
}

}  // namespace
}  // namespace whorl::test
