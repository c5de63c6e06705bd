#include <whorl/time/retry.hpp>

#include <whorl/base/random.hpp>
#include <whorl/scope/shield.hpp>
#include <whorl/time/deadline.hpp>

#include "support/interruption.hpp"

#include <limits>

namespace whorl::test {
namespace {

constexpr retry_policy four_attempts{.attempts = 4};

std::vector<clock::duration> delays_of(const retry_policy& policy, std::uint64_t seed) {
  detail::seed_random(seed);
  std::vector<clock::duration> delays;
  for (detail::backoff waits{policy}; const auto delay = waits.next_delay();) {
    delays.push_back(*delay);
  }
  return delays;
}

TEST_CASE("current_deadline is the earliest around a task and its children, up to a shield") {
  const auto ask = []() -> task<std::optional<clock::time_point>> { co_return current_deadline(); };
  const auto read_clock = []() -> task<clock::time_point> { co_return clock::now(); };
  const clock::time_point soon = in_virtual_time(read_clock()) + 1h;
  CHECK_FALSE(current_deadline());
  CHECK_FALSE(in_virtual_time(ask()));
  CHECK(in_virtual_time(with_deadline(soon, with_timeout(2h, when_all(ask())))) ==
        std::tuple{soon});
  CHECK(in_virtual_time(with_timeout(2h, with_deadline(soon, ask()))) == soon);
  CHECK_FALSE(in_virtual_time(with_deadline(soon, shield(ask()))));
}

TEST_CASE("retry gives the first success, or the last error") {
  int calls = 0;
  const auto third_time_lucky = [&]() -> task<int> {
    if (++calls < 3) {
      co_await fail_with("not yet");
    }
    co_return calls;
  };
  CHECK(in_virtual_time(retry(four_attempts, third_time_lucky)) == 3);
  CHECK_THROWS_WITH(
      in_virtual_time(retry(four_attempts, [&] { return fail_with(std::to_string(++calls)); })),
      "7");
}

TEST_CASE("retry stops at a logic error, and at what its filter turns down") {
  int calls = 0;
  const auto buggy = [&]() -> task<> { throw std::logic_error{std::to_string(++calls)}; };
  CHECK_THROWS_WITH(in_virtual_time(retry(buggy)), "1");
  const auto twice = [&](const std::exception_ptr&) { return calls < 3; };
  CHECK_THROWS_WITH(in_virtual_time(retry(four_attempts, buggy, twice)), "3");
  const auto refused = [&]() -> fallible<> {
    co_return failure{++calls < 5 ? std::errc::timed_out : std::errc::permission_denied, "dial"};
  };
  const auto timeouts = [](std::error_code code) { return code == std::errc::timed_out; };
  CHECK(in_virtual_time(as_result(retry(four_attempts, refused, timeouts))).error() ==
        std::errc::permission_denied);
  CHECK(calls == 5);
}

TEST_CASE("retry throws the real error at once when the wait would pass the deadline") {
  const auto failing = [] { return fail_with("down"); };
  CHECK_THROWS_WITH(
      in_virtual_time(with_timeout(10min, retry({.first_delay = 1h, .max_delay = 1h}, failing))),
      "down");
}

TEST_CASE("back-off grows to its cap, and its jitter is bounded and follows the seed") {
  retry_policy policy{.attempts = 5, .first_delay = 1s, .max_delay = 5s, .jitter = 0};
  const std::vector<clock::duration> plain{1s, 2s, 4s, 5s};
  CHECK(delays_of(policy, 1) == plain);
  policy.jitter = 0.25;
  CHECK(delays_of(policy, 1) == delays_of(policy, 1));
  CHECK(delays_of(policy, 1) != delays_of(policy, 2));
  CHECK(std::ranges::equal(delays_of(policy, 3), plain, [](auto jittered, auto whole) {
    return whole * 3 / 4 <= jittered && jittered <= whole;
  }));
  policy = {.attempts = 2'000, .max_delay = std::chrono::hours::max(), .jitter = 0};
  CHECK(delays_of(policy, 1).back() == clock::duration::max());
}

TEST_CASE("a retry policy that makes no sense is refused by name") {
  const auto nothing = [] { return yield(); };
  CHECK_THROWS_WITH(retry({.attempts = 0}, nothing), mentions("attempts"));
  CHECK_THROWS_WITH(retry({.first_delay = -1s}, nothing), mentions("first_delay"));
  CHECK_THROWS_WITH(retry({.max_delay = -1s}, nothing), mentions("max_delay"));
  CHECK_THROWS_WITH(retry({.multiplier = 0.5}, nothing), mentions("multiplier"));
  CHECK_THROWS_WITH(retry({.jitter = std::numeric_limits<double>::quiet_NaN()}, nothing),
                    mentions("jitter"));
}

TEST_CASE("an interrupted retry ends, and keeps the value of an attempt that succeeded") {
  std::atomic<int> owed{0};
  run(each_seed(), seeded_rounds(3, [&](std::minstd_rand& random) -> task<> {
        const std::uint64_t interruption = random();
        const bool is_hopeless = random() % 4 == 0;
        const auto flaky = [&]() -> fallible<int> {
          co_await dawdle(random());
          if (is_hopeless || random() % 2 == 0) {
            co_return failure{std::errc::timed_out, "flaky"};
          }
          ++owed;
          co_return 1;
        };
        const auto victim = [&]() -> task<> {
          const retry_policy endless{.attempts = SIZE_MAX, .first_delay = 5us};
          const result<int> got = co_await as_result(retry(endless, flaky));
          owed -= got.value_or(0);
        };
        co_await survives_interruption(interruption, victim());
      }));
  CHECK(owed == 0);
}

}  // namespace
}  // namespace whorl::test
