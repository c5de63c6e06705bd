#include <whorl/core/async_generator.hpp>

#include "support/interruption.hpp"

#include <memory>

namespace whorl::test {
namespace {

static_assert(!scope_body<async_generator<int> (*)(scope&)>);

async_generator<int> eager_count(int count) {
  for (int i = 0; i != count; ++i) {
    co_yield i;
  }
}

task<long> sum_of_all(async_generator<int> numbers) {
  long sum = 0;
  while (const auto number = co_await numbers.next()) {
    sum += *number;
  }
  co_return sum;
}

TEST_CASE("an async generator may await between items, and stays at its end") {
  const auto slow = []() -> async_generator<std::unique_ptr<int>> {
    co_yield std::make_unique<int>(1);
    co_await when_all(sleep_for(1ms), yield());
    co_yield std::make_unique<int>(2);
  };
  runtime rt{each_worker_count()};
  auto numbers = slow();
  CHECK(*rt.block_on(numbers.next()).value() == 1);
  CHECK(*rt.block_on(numbers.next()).value() == 2);
  CHECK_FALSE(rt.block_on(numbers.next()));
  CHECK_FALSE(rt.block_on(numbers.next()));
}

TEST_CASE("long and deeply chained async generators need no deep stack") {
  const auto relay = [](async_generator<int> inner) -> async_generator<int> {
    while (const auto number = co_await inner.next()) {
      co_yield *number;
    }
  };
  auto chain = eager_count(10);
  for (int i = 0; i < 2'000; ++i) {
    chain = relay(std::move(chain));
  }
  CHECK(run(when_all(sum_of_all(eager_count(200'000)), sum_of_all(std::move(chain)))) ==
        std::tuple{19'999'900'000L, 45L});
}

TEST_CASE("an async generator's error is thrown once, and a cancelled one never looks complete") {
  const auto after_one = [](task<> then) -> async_generator<int> {
    co_yield 1;
    co_await then;
  };
  runtime rt;
  auto failing = after_one(fail_with("dry"));
  CHECK(rt.block_on(failing.next()) == 1);
  CHECK_THROWS_WITH(rt.block_on(failing.next()), "dry");
  CHECK_FALSE(rt.block_on(failing.next()));

  std::atomic<int> started{0};
  const auto stall = [&]() -> task<> {
    ++started;
    co_await forever();
  };
  auto stalled = after_one(stall());
  CHECK(rt.block_on(stalled.next()) == 1);
  handle<std::optional<int>> first = rt.submit([&] { return stalled.next(); });
  rt.block_on(yield_until(started, 1));
  CHECK_THROWS_WITH(rt.block_on(stalled.next()), mentions("two places at once"));
  first.cancel();
  CHECK_THROWS_WITH(first.get(), mentions("task was cancelled"));
  CHECK_THROWS_WITH(rt.block_on(stalled.next()), mentions("cancelled earlier"));
}

TEST_CASE("an endless async generator that never waits sees its consumer's timeout") {
  CHECK(
      run(each_worker_count(), as_result(with_timeout(2ms, sum_of_all(eager_count(-1))))).error() ==
      std::errc::timed_out);
}

TEST_CASE("destroying a running async generator is loud") {
  CHECK_THAT(abort_message_of([] {
               std::optional<async_generator<int>> numbers;
               const auto suicidal = [&]() -> async_generator<int> {
                 numbers.reset();
                 co_return;
               };
               numbers.emplace(suicidal());
               run(numbers->next());
             }),
             mentions("destroyed while its next()"));
}

TEST_CASE("an interrupted or abandoned async generator loses no item and destroys its locals") {
  std::atomic<int> live{0};
  std::atomic<int> lost{0};
  run(each_worker_count(), seeded_rounds(100, [&](std::minstd_rand& random) -> task<> {
        int made = 0;
        int taken = 0;
        const std::uint64_t interruption = random();
        const auto produce = [&]() -> async_generator<counted> {
          const counted local{live};
          for (;;) {
            co_await dawdle(random());
            ++made;
            co_yield local;
          }
        };
        auto items = produce();
        const auto consume = [&]() -> task<> {
          for (; taken < 3; ++taken) {
            co_await items.next();
          }
        };
        co_await survives_interruption(interruption, consume());
        lost += made - taken;
      }));
  CHECK(lost == 0);
  CHECK(live == 0);
}

}  // namespace
}  // namespace whorl::test
