#include <whorl/testing.hpp>

#include <whorl/fs/whole_file.hpp>
#include <whorl/inspect/dump.hpp>
#include <whorl/sched/blocking.hpp>
#include <whorl/scope/parallel.hpp>
#include <whorl/scope/shield.hpp>
#include <whorl/sync/channel.hpp>
#include <whorl/sync/event.hpp>
#include <whorl/sync/select.hpp>
#include <whorl/time/interval.hpp>

#include "support/support.hpp"

#include <array>
#include <set>
#include <thread>

namespace whorl::test {
namespace {

using testing::simulate;

template <class Fn>
auto results_of_seeds(std::uint64_t seeds, const Fn& fn) {
  std::set<decltype(simulate(0, fn))> seen;
  for (std::uint64_t seed = 1; seed <= seeds; ++seed) {
    seen.insert(simulate(seed, fn));
  }
  return seen;
}

task<> sign(std::string& log, std::size_t id) {
  log += static_cast<char>('a' + id);
  co_return;
}

/// Forks, spawns, timers, cancellation, select and parallel loops, all signing one log.
task<std::string> busy_day() {
  std::string log;
  const channel<int> left{1};
  const channel<int> right{1};
  const auto worker = [&](std::size_t id) -> task<> {
    for (;;) {
      co_await when_all(sign(log, id), sign(log, id + 8));
      std::ignore = co_await select(left.send(1), right.send(2), left.receive(), right.receive());
      std::ignore = co_await as_result(with_timeout(1ms, sleep_for(id % 3 * 1ms)));
    }
  };
  const auto sign_index = [&](int i) { log += static_cast<char>('0' + i % 7); };
  co_await with_scope([&](scope& tasks) -> task<> {
    tasks.spawn([&] { return when_all(6, worker); });
    co_await parallel_for(0, 3000, sign_index);
    co_await sleep_for(5ms);
    tasks.cancel();
  });
  co_return log + std::to_string(clock::now().time_since_epoch().count());
}

TEST_CASE("simulate runs on the calling thread, and gives the result or throws the exception") {
  CHECK(simulate(1, [] { return std::this_thread::get_id(); }) == std::this_thread::get_id());
  CHECK(simulate(7, testing::current_seed) == 7);
  CHECK_THROWS_WITH(simulate(1, [] { return fail_with("boom"); }), "boom");
  CHECK_THROWS_WITH(testing::current_seed(), mentions("outside testing::simulate"));
  CHECK_THROWS_AS(simulate(1, [] { simulate(2, [] {}); }), usage_error);
}

TEST_CASE("a seed gives the same run on any thread, whatever the rest of the process does") {
  const auto ten_days = [] {
    std::vector<std::string> logs(10);
    for (std::size_t seed = 0; seed < logs.size(); ++seed) {
      logs[seed] = simulate(seed, busy_day);
    }
    return logs;
  };
  const std::vector<std::string> alone = ten_days();
  CHECK(std::set(alone.begin(), alone.end()).size() == alone.size());

  runtime neighbour{{.workers = 1}};
  const handle<> noise = neighbour.submit([]() -> task<> {
    for (;;) {
      co_await with_scope([](scope& doomed) -> task<> {
        doomed.cancel();
        co_return;
      });
      co_await checkpoint();
    }
  });
  std::vector<std::string> in_company;
  std::jthread other{[&] { in_company = ten_days(); }};
  for (int i = 0; i < 5; ++i) {
    CHECK_THAT(dump_tasks(), !mentions("busy_day"));
  }
  other.join();
  CHECK((in_company == alone));
}

TEST_CASE("the children of when_all start in every order, in each of its forms") {
  const int form = GENERATE(0, 1, 2);
  const auto order = [form]() -> task<std::string> {
    std::string log;
    if (form == 0) {
      co_await when_all(sign(log, 0), sign(log, 1), sign(log, 2), sign(log, 3));
    } else if (form == 1) {
      co_await when_all(4, [&](std::size_t id) { return sign(log, id); });
    } else {
      std::vector<task<>> children;
      children.reserve(4);
      for (std::size_t id = 0; id < 4; ++id) {
        children.push_back(sign(log, id));
      }
      co_await when_all(std::move(children));
    }
    co_return log;
  };
  CHECK(results_of_seeds(6'000, order).size() == 24);
}

TEST_CASE("any child of a long range may go first") {
  const auto first = []() -> task<char> {
    std::string log;
    co_await when_all(16, [&](std::size_t id) { return sign(log, id); });
    co_return log.front();
  };
  CHECK(results_of_seeds(1'000, first).size() == 16);
}

TEST_CASE("a virtual sleep ends exactly at its deadline, for each of a crowd") {
  int inexact = 0;
  simulate(GENERATE(1, 2, 3), [&] {
    return when_all(3'000, [&](std::size_t id) -> task<> {
      for (const clock::duration length :
           std::array{clock::duration{24h}, clock::duration{id % 5 * 333}}) {
        const clock::time_point start = clock::now();
        co_await sleep_for(length);
        inexact += static_cast<int>(clock::now() - start != length);
      }
    });
  });
  CHECK(inexact == 0);
}

TEST_CASE("a day of timeouts passes without waiting") {
  CHECK(simulate(1, []() -> task<clock::duration> {
          const clock::time_point start = clock::now();
          for (int minute = 0; minute < 24 * 60; ++minute) {
            std::ignore = co_await as_result(with_timeout(1min, forever()));
          }
          co_return clock::now() - start;
        }) == 24h);
}

TEST_CASE("what is due at the same instant happens in either order") {
  const auto sleep_wins = []() -> task<bool> {
    co_return (co_await as_result(with_timeout(1s, sleep_for(1s)))).has_value();
  };
  CHECK(results_of_seeds(50, sleep_wins).size() == 2);
  const auto setter_wins = []() -> task<bool> {
    event done;
    const auto set_late = [&]() -> task<> {
      co_await sleep_for(1s);
      done.set();
    };
    const auto both = co_await when_all(as_result(with_timeout(1s, done.wait())), set_late());
    co_return std::get<0>(both).has_value();
  };
  CHECK(results_of_seeds(100, setter_wins).size() == 2);
}

TEST_CASE("a loop that only yields or reads the clock does not stop time") {
  CHECK(simulate(1, []() -> task<clock::duration> {
          std::atomic<int> woken{0};
          const auto sleeper = [&]() -> task<clock::duration> {
            const clock::time_point start = clock::now();
            co_await sleep_for(1min);
            ++woken;
            co_return clock::now() - start;
          };
          co_return std::get<0>(co_await when_all(sleeper(), yield_until(woken, 1)));
        }) == 1min);
  CHECK(simulate(1, [] {
          int looks = 0;
          for (const clock::time_point end = clock::now() + 1min; clock::now() < end;) {
            ++looks;
          }
          return looks;
        }) > 1'000);
}

TEST_CASE("a computation that forks without end does not stop time") {
  const auto endless = [] {
    return with_timeout(1ms, when_all(std::size_t{1} << 60U, [](std::size_t) { return yield(); }));
  };
  CHECK(code_thrown_by([&] { simulate(1, endless); }) == std::errc::timed_out);
}

TEST_CASE("a deadlock fails the run with its seed, and everything unwinds, even past a shield") {
  std::atomic<int> live{0};
  bool cleaned_up = false;
  event never;
  const auto stuck = [&]() -> task<> {
    const counted here{live};
    std::ignore = co_await attempt(when_all(never.wait(), forever()));
    co_await shield(sleep_for(1h));
    cleaned_up = true;
    co_await shield(never.wait());
  };
  CHECK_THROWS_WITH(simulate(42, stuck), mentions("seed 42 failed: deadlock") &&
                                             mentions("an event") && mentions("a sleep"));
  CHECK(cleaned_up);
  CHECK(live == 0);
}

TEST_CASE("a task dump inside a simulation shows the simulation's tasks") {
  const runtime outside{{.workers = 1}};
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    const std::string dump = simulate(seed, []() -> task<std::string> {
      const auto look = []() -> task<std::string> { co_return dump_tasks(); };
      const auto look_later = [&]() -> task<std::string> {
        co_await sleep_for(1s);
        co_return std::get<1>(co_await when_all(look(), look()));
      };
      co_return std::get<1>(co_await when_all(sleep_for(1h), look_later()));
    });
    CHECK_THAT(dump, mentions("a sleep") && mentions("running") && !mentions("runtime 1"));
  }
}

TEST_CASE("a run that never ends fails at the step limit") {
  const auto ticking = []() -> task<> {
    for (interval ticks{1s};;) {
      co_await ticks.tick();
    }
  };
  CHECK_THROWS_WITH(simulate(1, ticking, {.step_limit = 500}), mentions("after 500 steps"));
}

TEST_CASE("an error that reaches no caller fails the run, unless there is a handler") {
  const auto two_failures = [] { return when_all(fail_with("boom"), fail_with("boom")); };
  const auto swallow_first = [&]() -> task<> { std::ignore = co_await attempt(two_failures()); };
  CHECK_THROWS_WITH(simulate(1, two_failures), "boom");
  CHECK_THROWS_WITH(simulate(1, swallow_first), mentions("unhandled error in a task: boom"));
  error_log log;
  simulate(1, swallow_first, {.on_error = log.handler()});
  CHECK(log.messages() == std::vector<std::string>{"boom"});
}

TEST_CASE("a blocking call runs on the simulation's thread, at a seeded moment") {
  const auto order = []() -> task<std::string> {
    std::string log;
    const std::thread::id home = std::this_thread::get_id();
    const auto job = [&](char name) { log += std::this_thread::get_id() == home ? name : '?'; };
    co_await when_all(blocking(job, 'a'), blocking(job, 'b'));
    co_return log;
  };
  CHECK(results_of_seeds(50, order) == std::set<std::string>{"ab", "ba"});
}

TEST_CASE("files are the real ones") {
  CHECK_THAT(simulate(1, [] { return fs::read_file("/proc/self/comm"); }), mentions("test_"));
}

TEST_CASE("a wake-up from another thread is refused") {
  event poked;
  const auto poke_from_thread = [&]() -> task<> {
    co_await sleep_for(1s);
    std::jthread{[&] { poked.set(); }}.join();
  };
  CHECK_THROWS_WITH(simulate(1, [&] { return when_all(poked.wait(), poke_from_thread()); }),
                    mentions("another thread cannot be simulated"));
}

TEST_CASE("an option that makes no sense is refused by name") {
  const auto with = [](const testing::simulation_options& options) { simulate(1, [] {}, options); };
  CHECK_THROWS_WITH(with({.step_limit = 0}), mentions("step_limit"));
  CHECK_THROWS_WITH(with({.network = {.min_delay = 1h}}), mentions("min_delay"));
  CHECK_THROWS_WITH(with({.network = {.resets = 1.5}}), mentions("resets"));
  CHECK_THROWS_WITH(with({.network = {.longest_partition = -1s}}), mentions("longest_partition"));
  CHECK_THROWS_WITH(with({.network = {.buffer_size = 0}}), mentions("buffer_size"));
}

}  // namespace
}  // namespace whorl::test
