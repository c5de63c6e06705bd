#include <whorl/scope/for_each.hpp>

#include <whorl/core/generator.hpp>

#include "support/interruption.hpp"

#include <list>
#include <memory>

namespace whorl::test {
namespace {

TEMPLATE_TEST_CASE("for_each reaches its limit, never passes it, and visits each element once", "",
                   std::list<int>, std::vector<int>) {
  TestType visits(200);
  std::atomic<int> started{0};
  std::atomic<int> running{0};
  std::atomic<int> excess{0};
  run(each_schedule(), for_each(visits, 7, [&](int& count) -> task<> {
        excess += static_cast<int>(++running > 7);
        ++started;
        co_await yield_until(started, 7);
        co_await yield();
        ++count;
        --running;
      }));
  CHECK(excess == 0);
  CHECK(visits == TestType(200, 1));
}

TEST_CASE("for_each reads an endless range no further than it must, and stops at a failure") {
  int made = 0;
  const auto endless = [&]() -> generator<std::unique_ptr<int>> {
    for (;;) {
      co_yield std::make_unique<int>(++made);
    }
  };
  const auto visit = [](const std::unique_ptr<int>& number) -> task<> {
    if (*number == 4) {
      throw std::runtime_error{"fourth"};
    }
    co_await forever();
  };
  CHECK_THROWS_WITH(run(each_schedule(), for_each(endless(), 4, visit)), "fourth");
  CHECK(made == 4);
}

TEST_CASE("for_each copes with no items, no limit and a range that throws, and refuses zero") {
  const schedule plan = each_schedule();
  std::atomic<int> sum{0};
  const auto add = [&](int number) -> task<> {
    sum += number;
    co_return;
  };
  run(plan, for_each(std::vector<int>{}, 1, add));
  run(plan, for_each(std::views::iota(0, 100), SIZE_MAX, add));
  CHECK(sum == 4'950);
  const auto ignore = [](long /*number*/) -> task<> { co_return; };
  const auto broken = []() -> generator<int> {
    co_yield 1;
    throw std::runtime_error{"source"};
  };
  CHECK_THROWS_WITH(run(plan, for_each(broken(), 3, add)), "source");
  CHECK_THROWS_AS(run(plan, for_each(std::views::iota(0, 1), 0, add)), usage_error);
  CHECK(
      run(plan, as_result(with_timeout(1ms, for_each(std::views::iota(0L), 2, ignore)))).error() ==
      std::errc::timed_out);
}

TEST_CASE("a crawl that feeds its own list finishes, even with a limit of one") {
  const schedule plan = each_schedule();
  const int parents = plan.rounds(511);
  const std::size_t limit = GENERATE(as<std::size_t>{}, 1, 5);
  work_list<int> nodes{1};
  std::atomic<int> sum{0};
  run(plan, for_each(nodes, limit, [&](int node) -> task<> {
        co_await yield();
        sum += node;
        if (node <= parents) {
          nodes.push(2 * node);
          nodes.push(2 * node + 1);
        }
      }));
  CHECK(sum == (2 * parents + 1) * (parents + 1));
  CHECK(nodes.size() == 0);
}

TEST_CASE("an item pushed from another thread starts while the others are still running") {
  work_list<int> items{1};
  std::atomic<int> started{0};
  const auto meet = [&](int /*item*/) {
    ++started;
    return yield_until(started, 2);
  };
  runtime rt{each_worker_count()};
  handle<> crawl = rt.submit([&] { return for_each(items, 2, meet); });
  rt.block_on(yield_until(started, 1));
  CHECK_THROWS_WITH(rt.block_on(for_each(items, 2, meet)), mentions("two for_each"));
  items.push(2);
  crawl.get();
  items.push(3);
  CHECK(items.try_pop() == 3);
}

TEST_CASE("an interrupted crawl has started each item once, or left it in the list") {
  std::atomic<int> live{0};
  std::atomic<int> wrong{0};
  const schedule plan = each_schedule();
  run(plan, seeded_rounds(plan.rounds(60), [&](std::minstd_rand& random) -> task<> {
        work_list<counted> items{counted{live}};
        std::atomic<int> pushed{1};
        std::atomic<int> started{0};
        const auto push = [&] {
          ++pushed;
          items.push(counted{live});
        };
        const auto visit = [&, salt = random()](const counted& /*item*/) {
          if (++started < 6) {
            push();
            push();
          }
          return dawdle(salt * static_cast<std::uint64_t>(started));
        };
        const auto latecomer = [&, choice = random()]() -> task<> {
          co_await dawdle(choice);
          push();
        };
        task<> crawl = for_each(items, 1 + random() % 4, visit);
        const auto ended =
            co_await when_all(survives_interruption(random(), std::move(crawl)), latecomer());
        const auto left = static_cast<int>(items.size());
        wrong += static_cast<int>(started + left != pushed || (std::get<0>(ended) && left > 1));
      }));
  CHECK(wrong == 0);
  CHECK(live == 0);
}

}  // namespace
}  // namespace whorl::test
