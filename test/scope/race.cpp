#include <whorl/scope/race.hpp>

#include <whorl/scope/shield.hpp>

#include "support/interruption.hpp"

#include <memory>

namespace whorl::test {
namespace {

task<int> gives_after(clock::duration delay, int value) {
  co_await sleep_for(delay);
  co_return value;
}

/// Starts, and ends only once it has been cancelled: with a value, or with an error.
task<int> stubborn_loser(std::atomic<int>& started, bool fails) {
  ++started;
  static_cast<void>(co_await attempt(forever()));
  if (fails) {
    throw std::runtime_error{"loser"};
  }
  co_return 2;
}

task<int> wins_once(const std::atomic<int>& count, int wanted) {
  co_await yield_until(count, wanted);
  co_return 1;
}

TEST_CASE("race gives the first to finish, once the losers have unwound") {
  std::atomic<int> live{0};
  const auto loser = [&]() -> task<std::unique_ptr<int>> {
    const counted local{live};
    co_await forever();
    co_return nullptr;
  };
  const auto won = run(each_schedule(), race(loser(), wins_once(live, 1), forever()));
  CHECK(won.winner == 1);
  CHECK(won.values == std::tuple{std::nullopt, 1, std::nullopt});
  CHECK(live == 0);
}

TEST_CASE("race returns what a loser completed, and reports what a loser threw") {
  error_log log;
  schedule plan = each_schedule();
  plan.on_error = log.handler();
  std::atomic<int> started{0};
  auto won = run(plan, race(stubborn_loser(started, false), stubborn_loser(started, true),
                            wins_once(started, 2)));
  CHECK(won.value() == 1);
  CHECK(won.values == std::tuple{2, std::nullopt, 1});
  CHECK(log.messages() == std::vector<std::string>{"loser"});
}

TEST_CASE("race throws if the first to finish fails") {
  CHECK_THROWS_WITH(run(each_schedule(), race(forever(), fail_with("first"))), "first");
}

TEST_CASE("a computation that never suspends loses a race to a sleep") {
  const auto spin = []() -> task<> {
    for (;;) {
      co_await checkpoint();
    }
  };
  CHECK(run(each_schedule(), race(spin(), sleep_for(1ms))).winner == 1);
}

TEST_CASE("race and first_ok take ranges, and refuse an empty one") {
  const schedule plan = each_schedule();
  const std::vector<clock::duration> delays{1h, 1ms, 1h};
  const auto wait = [](clock::duration delay) { return gives_after(delay, 7); };
  CHECK(run(plan, race(delays, wait)).values == std::vector<std::optional<int>>{{}, 7, {}});
  CHECK(run(plan, first_ok(delays | std::views::transform(wait))).value() == 7);
  CHECK_THROWS_AS(run(plan, race(std::vector<task<int>>{})), usage_error);
}

TEST_CASE("a handle that loses a race can still be awaited") {
  runtime rt{each_worker_count()};
  std::atomic<int> go{0};
  handle<int> slow = rt.submit(wins_once, std::cref(go), 1);
  CHECK(rt.block_on(race(slow, sleep_for(1ms))).winner == 1);
  ++go;
  CHECK(slow.get() == 1);
}

TEST_CASE("first_ok passes over failures, and loses none of them") {
  error_log log;
  runtime rt{{.workers = 1, .on_error = log.handler()}};
  SECTION("they are returned beside a success") {
    const auto won = rt.block_on(first_ok(fail_with("a"), gives_after(1ms, 5), forever()));
    CHECK(won.winner == 1);
    CHECK_THROWS_WITH(std::rethrow_exception(won.errors.at(0)), "a");
    CHECK((!won.errors.at(1) && !won.errors.at(2)));
    CHECK(log.messages().empty());
  }
  SECTION("if all fail, the earliest is thrown and the rest are reported") {
    const auto later = []() -> task<> {
      co_await yield();
      co_await yield();
      co_await fail_with("b");
    };
    CHECK_THROWS_WITH(rt.block_on(first_ok(later(), fail_with("a"))), "a");
    CHECK(log.messages() == std::vector<std::string>{"b"});
  }
  SECTION("after a timeout they are reported") {
    std::atomic<int> started{0};
    auto both = first_ok(forever(), stubborn_loser(started, true));
    CHECK(rt.block_on(as_result(with_timeout(20ms, std::move(both)))).error() ==
          std::errc::timed_out);
    CHECK(std::ssize(log.messages()) == started);
  }
}

TEST_CASE("interrupted races conserve values, errors and objects") {
  std::atomic<int> live{0};
  std::atomic<int> values_owed{0};
  std::atomic<int> errors_owed{0};
  schedule plan = each_schedule();
  plan.on_error = [&](const std::exception_ptr&) { --errors_owed; };

  const auto enter = [&](std::uint64_t choice, std::atomic<int>& made) -> task<counted> {
    co_await dawdle(choice / 8);
    if (choice % 8 == 0) {
      ++errors_owed;
      throw std::runtime_error{"entrant"};
    }
    ++made;
    co_return counted{live};
  };
  const auto hold = [&](std::vector<task<counted>> entrants, bool needs_success,
                        std::atomic<int>& made) -> task<> {
    const auto is_set = [](const auto& place) { return static_cast<bool>(place); };
    try {
      if (needs_success) {
        const auto won = co_await first_ok(entrants);
        made -= static_cast<int>(std::ranges::count_if(won.values, is_set));
        errors_owed -= static_cast<int>(std::ranges::count_if(won.errors, is_set));
      } else {
        const auto won = co_await race(entrants);
        made -= static_cast<int>(std::ranges::count_if(won.values, is_set));
      }
    } catch (const std::runtime_error&) {
      --errors_owed;
      if (!needs_success) {
        made = 0;  // A race that throws destroys its losers' values.
      }
    }
  };
  run(plan, seeded_rounds(plan.rounds(100), [&](std::minstd_rand& random) -> task<> {
        std::atomic<int> made{0};
        std::vector<task<counted>> entrants(1 + random() % 4);
        std::ranges::generate(entrants, [&] { return enter(random(), made); });
        task<> victim = hold(std::move(entrants), random() % 2 == 0, made);
        co_await survives_interruption(random(), std::move(victim));
        values_owed += std::abs(made);
      }));
  CHECK(values_owed == 0);
  CHECK(errors_owed == 0);
  CHECK(live == 0);
}

}  // namespace
}  // namespace whorl::test
