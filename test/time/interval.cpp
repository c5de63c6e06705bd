#include <whorl/time/interval.hpp>

#include "support/interruption.hpp"

namespace whorl::test {
namespace {

TEST_CASE("an interval follows its policy for missed ticks") {
  runtime rt;
  const clock::time_point now = clock::now();
  // Early in the machine's uptime, a longer period would start before the clock does.
  const clock::duration period = now.time_since_epoch() / 4;
  const clock::time_point first = now - 2 * period - period / 2;
  const auto must_wait = [&](interval& ticks) {
    return !rt.block_on(as_result(with_timeout(1ms, ticks.tick())));
  };

  interval bursting{first, period, missed_ticks::burst};
  for (int i = 0; i < 3; ++i) {
    CHECK(rt.block_on(bursting.tick()) == first + i * period);
  }
  CHECK(must_wait(bursting));

  interval skipping{first, period};
  CHECK(rt.block_on(skipping.tick()) == first + 2 * period);
  CHECK(must_wait(skipping));

  interval delaying{first, period, missed_ticks::delay};
  CHECK(rt.block_on(delaying.tick()) >= now);
  CHECK(must_wait(delaying));
}

TEST_CASE("an interval refuses a period that is not positive, and survives a huge one") {
  CHECK_THROWS_AS(interval{0s}, usage_error);
  CHECK_THROWS_AS(interval{-1s}, usage_error);
  interval rare{clock::now(), std::chrono::years::max()};
  CHECK(run(as_result(rare.tick())));
  CHECK_FALSE(run(as_result(with_timeout(1ms, rare.tick()))));
}

TEST_CASE("interrupted ticks never drift, come early or go missing") {
  std::atomic<int> wrong{0};
  run(each_worker_count(), seeded_rounds(1, [&](std::minstd_rand& random) -> task<> {
        const clock::time_point first = clock::now();
        interval ticks{first, 200us, missed_ticks::burst};
        int count = 0;
        const auto take = [&]() -> task<> {
          const clock::time_point due = co_await ticks.tick();
          wrong += static_cast<int>(due != first + count++ * 200us || clock::now() < due);
        };
        while (count < 100) {
          co_await survives_interruption(random(), take());
        }
      }));
  CHECK(wrong == 0);
}

}  // namespace
}  // namespace whorl::test
