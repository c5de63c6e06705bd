#include <whorl/scope/with_cleanup.hpp>

#include "support/interruption.hpp"

namespace whorl::test {
namespace {

TEST_CASE("a clean-up is awaited after success, failure and cancellation") {
  const schedule plan = each_schedule();
  int cleaned = 0;
  const auto clean = [&]() -> task<> {
    co_await sleep_for(100us);
    ++cleaned;
  };
  const auto body = [&]() -> task<int> { co_return cleaned + 7; };
  CHECK(run(plan, with_cleanup(body(), clean)) == 7);
  CHECK_THROWS_WITH(run(plan, with_cleanup(fail_with("body"), clean())), "body");
  CHECK(run(plan, as_result(with_timeout(1ms, with_cleanup(forever(), clean)))).error() ==
        std::errc::timed_out);
  CHECK(cleaned == 3);
}

TEST_CASE("a clean-up's error is thrown, or reported if the body failed too") {
  error_log log;
  runtime rt{{.on_error = log.handler()}};
  CHECK_THROWS_WITH(rt.block_on(with_cleanup(yield(), fail_with("a"))), "a");
  CHECK_THROWS_WITH(rt.block_on(with_timeout(1ms, with_cleanup(forever(), fail_with("b")))), "b");
  CHECK_THROWS_WITH(rt.block_on(with_cleanup(fail_with("body"), fail_with("c"))), "body");
  CHECK(log.messages() == std::vector<std::string>{"c"});
}

TEST_CASE("an interrupted body is cleaned up exactly once, and keeps its value") {
  std::atomic<int> wrong{0};
  const schedule plan = each_schedule();
  run(plan, seeded_rounds(plan.rounds(100), [&](std::minstd_rand& random) -> task<> {
        int held = 0;
        int owed = 0;
        const auto body = [&](std::uint64_t choice) -> task<int> {
          ++held;
          co_await dawdle(choice);
          co_return ++owed;
        };
        const auto release = [&](std::uint64_t choice) -> task<> {
          co_await dawdle(choice);
          --held;
        };
        const auto victim = [&](task<int> guarded) -> task<> {
          const int got = co_await guarded;
          owed -= got;
        };
        task<int> guarded = with_cleanup(body(random()), release(random()));
        co_await survives_interruption(random(), victim(std::move(guarded)));
        wrong += static_cast<int>(held != 0 || owed != 0);
      }));
  CHECK(wrong == 0);
}

}  // namespace
}  // namespace whorl::test
