#include <whorl/time/interval.hpp>

#include "support/interruption.hpp"

namespace whorl::test {
namespace {

TEST_CASE("an interval follows its policy for missed ticks") {
  using minutes = std::vector<clock::rep>;
  // When four ticks were due and when they came, for a period of ten that began 25 minutes ago.
  const auto ticks_under = [](missed_ticks policy) -> task<std::pair<minutes, minutes>> {
    const clock::time_point first = clock::now() - 25min;
    interval ticks{first, 10min, policy};
    std::pair<minutes, minutes> seen;
    for (int i = 0; i < 4; ++i) {
      const clock::time_point due = co_await ticks.tick();
      seen.first.push_back((due - first) / 1min);
      seen.second.push_back((clock::now() - first) / 1min);
    }
    co_return seen;
  };
  CHECK(in_virtual_time(ticks_under(missed_ticks::burst)) ==
        std::pair{minutes{0, 10, 20, 30}, minutes{25, 25, 25, 30}});
  CHECK(in_virtual_time(ticks_under(missed_ticks::skip)) ==
        std::pair{minutes{20, 30, 40, 50}, minutes{25, 30, 40, 50}});
  CHECK(in_virtual_time(ticks_under(missed_ticks::delay)) ==
        std::pair{minutes{25, 35, 45, 55}, minutes{25, 35, 45, 55}});
}

TEST_CASE("an interval refuses a period that is not positive, and survives a huge one") {
  CHECK_THROWS_AS(interval{0s}, usage_error);
  CHECK_THROWS_AS(interval{-1s}, usage_error);
  interval rare{clock::time_point{1h}, std::chrono::years::max()};
  CHECK(in_virtual_time(as_result(rare.tick())));
  CHECK_FALSE(in_virtual_time(as_result(with_timeout(24h, rare.tick()))));
}

TEST_CASE("interrupted ticks never drift, come early or go missing") {
  std::atomic<int> wrong{0};
  run(each_seed(), seeded_rounds(1, [&](std::minstd_rand& random) -> task<> {
        const clock::time_point first = clock::now();
        interval ticks{first, 200us, missed_ticks::burst};
        int count = 0;
        const auto take = [&]() -> task<> {
          const clock::time_point due = co_await ticks.tick();
          wrong += static_cast<int>(due != first + count++ * 200us || clock::now() < due);
        };
        while (count < 3) {
          co_await survives_interruption(random(), take());
        }
      }));
  CHECK(wrong == 0);
}

}  // namespace
}  // namespace whorl::test
