#include "support/support.hpp"

#include <memory>
#include <numeric>
#include <ranges>
#include <thread>

namespace whorl::test {
namespace {

task<long> fibonacci(int n) {
  if (n < 2) {
    co_return n;
  }
  const auto both = co_await when_all(fibonacci(n - 1), fibonacci(n - 2));
  co_return std::get<0>(both) + std::get<1>(both);
}

/// Sums `first` to `first + size - 1` in a tree of fan-out ten. Some leaves suspend.
task<long> sum_tree(long first, long size) {
  if (size == 1) {
    if (first % 97 == 0) {
      co_await yield();
    }
    co_return first;
  }
  const std::vector<long> parts = co_await when_all(10, [=](std::size_t i) {
    return sum_tree(first + static_cast<long>(i) * size / 10, size / 10);
  });
  co_return std::accumulate(parts.begin(), parts.end(), 0L);
}

task<> linger(std::atomic<int>& live) {
  const counted here{live};
  co_await forever();
}

task<> fail_once_all_live(const std::atomic<int>& live, int wanted) {
  co_await yield_until(live, wanted);
  co_await fail_with("first");
}

task<> nest_joins(int depth, std::atomic<int>& live) {
  if (depth == 0) {
    co_await linger(live);
  } else {
    co_await when_all(nest_joins(depth - 1, live), checkpoint());
  }
}

TEST_CASE("fork-join gives the right answer") {
  runtime rt{each_worker_count()};
  CHECK(rt.block_on(fibonacci(24)) == 46'368);
  CHECK(rt.block_on(sum_tree(0, 100'000)) == 4'999'950'000);
}

TEST_CASE("when_all takes any mix of awaitables and results") {
  int referent = 0;
  const auto refer = [&]() -> task<int&> { co_return referent; };
  const auto own = []() -> task<std::unique_ptr<int>> { co_return std::make_unique<int>(5); };
  auto [reference, nothing, owned] = run(each_schedule(), when_all(refer(), sleep_for(1ms), own()));
  STATIC_REQUIRE(std::is_same_v<decltype(nothing), std::monostate>);
  CHECK(&reference == &referent);
  CHECK(*owned == 5);
}

TEST_CASE("when_all over a range keeps the order") {
  const schedule plan = each_schedule();
  const int count = plan.rounds(300);
  const auto spell = [](int i) -> task<std::string> {
    co_await sleep_for(std::chrono::microseconds{i * 37 % 500});
    co_return std::to_string(i);
  };
  std::vector<std::string> expected;
  std::vector<task<std::string>> tasks;
  for (int i = 0; i < count; ++i) {
    expected.push_back(std::to_string(i));
    tasks.push_back(spell(i));
  }
  const auto numbers = std::views::iota(0, count);
  CHECK(run(plan, when_all(std::move(tasks))) == expected);
  CHECK(run(plan, when_all(numbers, spell)) == expected);
  CHECK(run(plan, when_all(numbers | std::views::transform(spell))) == expected);
  CHECK(run(plan, when_all(std::vector<task<bool>>{})).empty());
}

TEST_CASE("children that wait for each other all get to run") {
  const schedule plan = each_schedule();
  const int count = plan.rounds(500);
  std::atomic<int> arrived{0};
  run(plan, when_all(count, [&](std::size_t) {
        ++arrived;
        return yield_until(arrived, count);
      }));
  CHECK(arrived == count);
}

TEST_CASE("a failure cancels the siblings, and arrives after they have ended") {
  const schedule plan = each_schedule();
  std::atomic<int> live{0};
  CHECK_THROWS_WITH(run(plan, when_all(linger(live), fail_once_all_live(live, 2), linger(live))),
                    "first");
  CHECK(live == 0);
  CHECK_THROWS_WITH(run(plan, when_all(50,
                                       [&](std::size_t i) {
                                         return i == 20 ? fail_once_all_live(live, 49)
                                                        : linger(live);
                                       })),
                    "first");
  CHECK(live == 0);
}

TEST_CASE("a second failure goes to the error handler") {
  error_log log;
  schedule plan = each_schedule();
  plan.on_error = log.handler();
  std::atomic<int> live{0};
  const auto fail_when_cancelled = [&]() -> task<> {
    static_cast<void>(co_await attempt(linger(live)));
    co_await fail_with("second");
  };
  CHECK_THROWS_WITH(run(plan, when_all(fail_when_cancelled(), fail_once_all_live(live, 1))),
                    "first");
  CHECK(log.messages() == std::vector<std::string>{"second"});
}

TEST_CASE("a range makes no more children after a failure") {
  int made = 0;
  const auto make = [&](std::size_t i) {
    if (++made, i == 3) {
      throw std::runtime_error{"no child"};
    }
    return checkpoint();
  };
  CHECK_THROWS_WITH(run({.workers = 1}, when_all(1'000, make)), "no child");
  CHECK(made == 4);
}

TEST_CASE("a computation that never suspends can time out") {
  runtime rt{each_worker_count()};
  CHECK(rt.block_on(as_result(with_timeout(5ms, fibonacci(80)))).error() == std::errc::timed_out);
  auto endless = when_all(std::size_t{1} << 60U, [](std::size_t) -> task<> { co_return; });
  CHECK(rt.block_on(as_result(with_timeout(5ms, std::move(endless)))).error() ==
        std::errc::timed_out);
}

TEST_CASE("joins nested to any depth can be cancelled") {
  runtime rt{each_worker_count()};
  std::atomic<int> live{0};
  handle<> nested = rt.submit(nest_joins, 30'000, std::ref(live));
  rt.block_on(yield_until(live, 1));
  nested.cancel();
  CHECK(code_thrown_by([&] { nested.get(); }) == std::errc::operation_canceled);
  CHECK(live == 0);
}

TEST_CASE("forks behind a child that never yields are run by other workers") {
  std::atomic<int> arrived{0};
  const auto meet = [&]() -> task<> {
    for (++arrived; arrived % 4 != 0;) {
      std::this_thread::yield();
    }
    co_return;
  };
  const auto pair = [&]() -> task<> { co_await when_all(meet(), meet()); };
  run({.workers = 4}, when_all(pair(), pair()));
  CHECK(arrived == 4);
}

}  // namespace
}  // namespace whorl::test
