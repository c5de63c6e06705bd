#include "support/support.hpp"

#include <whorl/scope/shield.hpp>
#include <whorl/sync/event.hpp>
#include <whorl/time/deadline.hpp>

#include <limits>
#include <optional>
#include <thread>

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

TEST_CASE("a timeout's message names the call that set it") {
  CHECK_THROWS_WITH(run(with_timeout(0s, forever())), mentions("with_timeout"));
  CHECK_THROWS_WITH(run(with_deadline(clock::now(), forever())), mentions("with_deadline"));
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

TEST_CASE("of two nested timeouts of one length, the outer ends first") {
  using maybe_time = std::optional<clock::time_point>;
  const auto ask = []() -> task<maybe_time> { co_return current_deadline(); };
  const auto outer = [&]() -> task<bool> {
    const maybe_time inner = co_await with_timeout(1h, ask());
    co_return inner == current_deadline();
  };
  const auto count_agreements = [&]() -> task<int> {
    int count = 0;
    for (int round = 0; round < 100; ++round) {
      count += static_cast<int>(co_await with_timeout(1h, outer()));
    }
    co_return count;
  };
  CHECK(run({.workers = 1}, count_agreements()) == 100);
}

TEST_CASE("an undated timer expires, not early, whether its worker sleeps, works or is blocked") {
  struct alarm final : detail::timer {
    void expire() noexcept override {
      was_early = clock::now() - armed < 2ms;
      rung.set();
    }

    clock::time_point armed = clock::now();
    bool was_early = false;
    event rung;
  };
  enum class way : std::uint8_t { sleep, work, block };
  const auto await_alarm = [](way chosen) -> task<bool> {
    alarm set;
    set.arm_undated(2ms);
    while (!set.rung.is_set()) {
      if (chosen == way::sleep) {
        co_await set.rung.wait();
      } else if (chosen == way::work) {
        co_await checkpoint();
      } else {
        std::this_thread::sleep_for(1ms);
      }
    }
    set.disarm();
    co_return set.was_early;
  };
  CHECK_FALSE(run({.workers = 1}, await_alarm(GENERATE(way::sleep, way::work, way::block))));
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
