#include <whorl/scope/parallel.hpp>

#include <whorl/scope/race.hpp>

#include "support/interruption.hpp"

#include <limits>
#include <memory>
#include <numeric>
#include <thread>

namespace whorl::test {
namespace {

TEST_CASE("parallel_for visits each index once, whatever the size and the integer type") {
  runtime rt{each_worker_count()};
  for (const int size : {0, 1, 2, 3, 129, 100'000}) {
    std::vector<int> visits(size);
    rt.block_on(parallel_for(-5, size - 5, [&](int i) { ++visits.at(i + 5); }));
    CHECK(std::ranges::count(visits, 1) == size);
  }
  std::atomic<long> sum{0};
  const auto add = [&](auto i) { sum += static_cast<long>(i); };
  rt.block_on(parallel_for(std::int8_t{-128}, std::int8_t{127}, add));
  rt.block_on(parallel_for(5, 3U, add));
  CHECK(sum == -255);
  CHECK_THROWS_AS(parallel_for(-1, 3U, add), usage_error);
}

TEST_CASE("a few long steps keep as many workers busy") {
  std::atomic<int> arrived{0};
  run({.workers = 4}, parallel_for(0, 4, [&](int /*index*/) {
        for (++arrived; arrived < 4;) {
          std::this_thread::yield();
        }
      }));
  CHECK(arrived == 4);
}

TEST_CASE("an endless loop lets timers through, and stops when it is cancelled or throws") {
  runtime rt{each_worker_count()};
  constexpr long last = std::numeric_limits<long>::max();
  std::atomic<long> calls{0};
  const auto count = [&](long /*index*/) { calls.fetch_add(1, std::memory_order_relaxed); };
  CHECK(rt.block_on(race(parallel_for(0, last, count), sleep_for(2ms))).winner == 1);
  const auto trip = [](long i) {
    if (i == 1'000) {
      throw std::runtime_error{"trip"};
    }
  };
  CHECK_THROWS_WITH(rt.block_on(parallel_for(0, last, trip)), "trip");
}

TEST_CASE("parallel_reduce keeps the order, and uses its initial value once") {
  runtime rt{each_worker_count()};
  const auto digits = [](int i) { return std::to_string(i); };
  const auto append = [](std::string&& left, const std::string& right) -> std::string&& {
    return std::move(left += right);
  };
  for (const int size : {0, 1, 2, 20'000}) {
    std::string expected = ">";
    for (int i = 0; i < size; ++i) {
      expected += digits(i);
    }
    CHECK((rt.block_on(parallel_reduce(std::views::iota(0, size), std::string{">"}, append,
                                       digits)) == expected));
  }
  const std::vector numbers{1, 2, 3};
  CHECK(rt.block_on(parallel_reduce(numbers.begin(), numbers.end(), 10L)) == 16);
  CHECK_THROWS_AS(rt.block_on(parallel_reduce(numbers.end(), numbers.begin(), 0)), usage_error);
}

TEST_CASE("parallel_transform and parallel_reduce take move-only values") {
  using box = std::unique_ptr<int>;
  runtime rt{each_worker_count()};
  std::vector<box> boxes(5'000);
  const auto fill = [](int i) { return std::make_unique<int>(i); };
  CHECK_THROWS_WITH(parallel_transform(std::views::iota(0, 5'001), boxes, fill),
                    mentions("shorter"));
  rt.block_on(parallel_transform(std::views::iota(0, 5'000), boxes, fill));
  rt.block_on(parallel_transform(boxes.begin(), boxes.end(), boxes.begin(),
                                 [](box& old) { return std::make_unique<int>(*old + 1); }));
  CHECK(std::ranges::equal(boxes, std::views::iota(1, 5'001), {}, [](box& one) { return *one; }));
  const auto add = [](box left, box right) { return *left += *right, std::move(left); };
  const auto take = [](box& from) { return std::move(from); };
  CHECK(*rt.block_on(parallel_reduce(boxes, fill(0), add, take)) == 12'502'500);
}

TEST_CASE("an interrupted loop visits no index twice, and gives a whole result or none") {
  std::atomic<int> live{0};
  std::atomic<int> wrong{0};
  run(each_worker_count(), seeded_rounds(25, [&](std::minstd_rand& random) -> task<> {
        using tally = std::pair<int, std::shared_ptr<counted>>;
        std::vector<int> visits(random() % 200);
        const auto visit = [&](int& count) {
          return tally{++count, std::make_shared<counted>(live)};
        };
        const auto add = [](tally a, const tally& b) { return tally{a.first + b.first, b.second}; };
        const auto victim = [&]() -> task<> {
          const tally total = co_await parallel_reduce(visits, tally(), add, visit);
          wrong += static_cast<int>(total.first != std::ssize(visits));
        };
        co_await survives_interruption(random(), victim());
        wrong += static_cast<int>(std::ranges::any_of(visits, [](int count) { return count > 1; }));
      }));
  CHECK(wrong == 0);
  CHECK(live == 0);
}

}  // namespace
}  // namespace whorl::test
