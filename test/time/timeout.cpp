#include "support/support.hpp"

#include <whorl/scope/shield.hpp>

#include <limits>
#include <random>

namespace whorl::test {
namespace {

TEST_CASE("a sleep never ends early") {
  std::atomic<int> early{0};
  run(each_worker_count(), when_all(300, [&](std::size_t i) -> task<> {
        const std::chrono::duration<double, std::micro> length{static_cast<double>(i) * 33.3};
        const clock::time_point start = clock::now();
        co_await sleep_for(length);
        early += static_cast<int>(clock::now() - start < length);
        const clock::time_point deadline = clock::now() + 100us;
        co_await sleep_until(deadline);
        early += static_cast<int>(clock::now() < deadline);
      }));
  CHECK(early == 0);
}

TEST_CASE("extreme durations neither overflow nor wrap") {
  using seconds = std::chrono::duration<double>;
  runtime rt;
  const auto times_out = [&](auto sleep) {
    return rt.block_on(as_result(with_timeout(2ms, std::move(sleep)))).error() ==
           std::errc::timed_out;
  };
  CHECK(times_out(sleep_for(std::chrono::hours::max())));
  CHECK(times_out(sleep_for(seconds{std::numeric_limits<double>::infinity()})));
  CHECK(times_out(sleep_until(clock::time_point::max())));
  CHECK_FALSE(times_out(sleep_for(std::chrono::hours::min())));
  CHECK_FALSE(times_out(sleep_until(clock::time_point::min())));
  CHECK(rt.block_on(as_result(with_timeout(std::chrono::years::max(), sleep_for(1ms)))));
}

TEST_CASE("a timeout returns a result that completed, even late") {
  const auto late = []() -> task<int> {
    co_await shield(sleep_for(5ms));
    co_return 7;
  };
  CHECK(run(each_worker_count(), with_timeout(1ms, late())) == 7);
}

TEST_CASE("an outer timeout is not mistaken for an inner one") {
  bool inner_returned = false;
  const auto inner = [&]() -> task<> {
    static_cast<void>(co_await as_result(with_timeout(1h, forever())));
    inner_returned = true;
  };
  CHECK(run(each_worker_count(), as_result(with_deadline(clock::now() + 1ms, inner()))).error() ==
        std::errc::timed_out);
  CHECK_FALSE(inner_returned);
}

TEST_CASE("a loop of ready operations sees its timeout") {
  const auto busy = []() -> task<> {
    for (;;) {
      co_await sleep_for(0s);
    }
  };
  CHECK(run(each_worker_count(), as_result(with_timeout(2ms, busy()))).error() ==
        std::errc::timed_out);
}

TEST_CASE("a sleep that races its timeout either completes or times out") {
  std::atomic<int> settled{0};
  run(each_worker_count(), when_all(32, [&](std::size_t seed) -> task<> {
        std::minstd_rand random{seed + 1};
        for (int i = 0; i < 100; ++i) {
          const std::chrono::microseconds limit{random() % 100};
          const std::chrono::microseconds length{random() % 100};
          const result<> slept = co_await as_result(with_timeout(limit, sleep_for(length)));
          settled += static_cast<int>(slept || slept.error() == std::errc::timed_out);
        }
      }));
  CHECK(settled == 3'200);
}

}  // namespace
}  // namespace whorl::test
