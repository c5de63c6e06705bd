#include "sync/support.hpp"

#include <whorl/sync/rate_limiter.hpp>

namespace whorl::test {
namespace {

TEST_CASE("a rate_limiter gives its burst at once, and then tokens as time passes") {
  std::vector<int> taken;
  testing::simulate(1, [&]() -> task<> {
    rate_limiter limiter{4, 1s, 3};
    for (const auto pause : {0ms, 249ms, 2ms, 500ms, 60'000ms}) {
      co_await sleep_for(pause);
      taken.push_back(0);
      while (limiter.try_acquire()) {
        ++taken.back();
      }
    }
  });
  CHECK(taken == std::vector{3, 0, 1, 2, 3});
}

TEST_CASE("a rate_limiter refuses what could never be served") {
  rate_limiter limiter{10, 1s, 2};
  CHECK_THROWS_WITH(run(limiter.acquire(3)),
                    "whorl: asked for 3 tokens of a rate_limiter whose burst is only 2");
  CHECK_THROWS_AS(limiter.try_acquire(3), usage_error);
  CHECK_THROWS_AS((rate_limiter{0, 1s}), usage_error);
  CHECK_THROWS_AS((rate_limiter{1, -1s}), usage_error);
  CHECK_THROWS_AS((rate_limiter{1, 1s, 0}), usage_error);
}

TEST_CASE("tokens go to waiters in order, and a cancelled waiter takes none") {
  rate_limiter limiter{1, 1h, 3};
  std::vector<bool> small_was_served;
  run(one_worker(), with_scope([&](scope& tasks) -> task<> {
        co_await limiter.acquire();
        const handle<> large = tasks.spawn([&] { return limiter.acquire(3); });
        const handle<> small = tasks.spawn([&] { return limiter.acquire(2); });
        co_await settle();
        small_was_served = {small.is_ready(), limiter.try_acquire()};
        large.cancel();
        co_await settle();
        small_was_served.push_back(small.is_ready());
      }));
  CHECK(small_was_served == std::vector{false, false, true});
}

TEST_CASE("a rate is never exceeded, and nobody starves, under cancellation and timeouts") {
  const schedule plan = each_schedule();
  std::atomic<int> granted{0};
  std::atomic<int> too_soon{0};
  const auto compete = [&]() -> task<> {
    const clock::time_point start = clock::now();
    rate_limiter limiter{1, 50us, 4};
    co_await when_all(6, [&](std::size_t seed) -> task<> {
      chaos random{seed};
      for (int left = plan.rounds(30); left != 0;) {
        const int count = 1 + static_cast<int>(random.below(4));
        const auto got = co_await random.harass(limiter.acquire(count));
        if (got) {
          const int so_far = granted += count;
          too_soon += static_cast<int>((so_far - 4) * 50us > clock::now() - start);
          --left;
        }
      }
    });
  };
  run(plan, compete());
  CHECK(too_soon == 0);
}

}  // namespace
}  // namespace whorl::test
