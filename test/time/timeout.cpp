#include "support/support.hpp"

#include <whorl/scope/shield.hpp>

#include <limits>

namespace whorl::test {
namespace {

TEST_CASE("a sleep on the real clock never ends early") {
  std::atomic<int> early{0};
  run(each_worker_count(), when_all(300, [&](std::size_t i) -> task<> {
        const std::chrono::duration<double, std::micro> length{static_cast<double>(i) * 11.1};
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
  const auto times_out = [&](auto sleep) {
    return in_virtual_time(as_result(with_timeout(2ms, std::move(sleep)))).error() ==
           std::errc::timed_out;
  };
  CHECK(times_out(sleep_for(std::chrono::hours::max())));
  CHECK(times_out(sleep_for(seconds{std::numeric_limits<double>::infinity()})));
  CHECK(times_out(sleep_until(clock::time_point::max())));
  CHECK_FALSE(times_out(sleep_for(std::chrono::hours::min())));
  CHECK_FALSE(times_out(sleep_until(clock::time_point::min())));
  CHECK(in_virtual_time(as_result(with_timeout(std::chrono::years::max(), sleep_for(1ms)))));
}

TEST_CASE("a timeout returns a result that completed, even late") {
  const auto late = []() -> task<int> {
    co_await shield(sleep_for(5ms));
    co_return 7;
  };
  CHECK(run(each_seed(), with_timeout(1ms, late())) == 7);
}

TEST_CASE("an outer timeout is not mistaken for an inner one") {
  bool inner_returned = false;
  const auto inner = [&]() -> task<> {
    static_cast<void>(co_await as_result(with_timeout(1h, forever())));
    inner_returned = true;
  };
  const auto outer = [&]() -> task<> { co_await with_deadline(clock::now() + 1min, inner()); };
  CHECK(run(each_seed(), as_result(outer())).error() == std::errc::timed_out);
  CHECK_FALSE(inner_returned);
}

TEST_CASE("a loop of ready operations sees its timeout") {
  const auto busy = []() -> task<> {
    for (;;) {
      co_await sleep_for(0s);
    }
  };
  CHECK(in_virtual_time(as_result(with_timeout(2ms, busy()))).error() == std::errc::timed_out);
}

TEST_CASE("a sleep that races its timeout completes if it is shorter, and else times out") {
  int wrong = 0;
  run(each_seed(), when_all(16, [&](std::size_t pair) -> task<> {
        const std::chrono::seconds limit{pair % 4};
        const std::chrono::seconds length{pair / 4};
        const result<> slept = co_await as_result(with_timeout(limit, sleep_for(length)));
        const bool timed_out = slept.error() == std::errc::timed_out;
        wrong += static_cast<int>(slept ? length > limit : !timed_out || length < limit);
      }));
  CHECK(wrong == 0);
}

}  // namespace
}  // namespace whorl::test
