#include <whorl/testing.hpp>

#include <whorl/net/tcp_listener.hpp>
#include <whorl/scope/shield.hpp>
#include <whorl/sync/channel.hpp>
#include <whorl/sync/mutex.hpp>

#include "support/support.hpp"

#include <cstdlib>
#include <optional>

namespace whorl::test {
namespace {

using testing::simulation_failure;

/// Sets `WHORL_SEED` for as long as it lives.
class replaying {
 public:
  // NOLINTBEGIN(concurrency-mt-unsafe): no other thread runs.
  explicit replaying(const std::string& key) { ::setenv("WHORL_SEED", key.c_str(), 1); }
  ~replaying() { ::unsetenv("WHORL_SEED"); }
  // NOLINTEND(concurrency-mt-unsafe)
  replaying(const replaying&) = delete;
  replaying& operator=(const replaying&) = delete;
};

void demand(bool holds, const char* otherwise) {
  if (!holds) {
    throw std::runtime_error{otherwise};
  }
}

simulation_failure failure_of(const std::function<void()>& exploration) {
  try {
    exploration();
  } catch (const simulation_failure& found) {
    return found;
  }
  throw std::logic_error{"the exploration found nothing"};
}

/// What the message says to put in `WHORL_SEED`.
std::string key_in(const simulation_failure& found) {
  const std::string message = found.what();
  return message.substr(message.rfind('=') + 1);
}

task<> lock_both(mutex& first, mutex& second) {
  const mutex::guard outer = co_await first.lock();
  const mutex::guard inner = co_await second.lock();
}

task<> take_two_locks(bool is_buggy) {
  mutex a;
  mutex b;
  task<> second = is_buggy ? lock_both(b, a) : lock_both(a, b);
  co_await when_all(lock_both(a, b), std::move(second));
}

task<> withdraw_twice(bool is_buggy) {
  int balance = 100;
  mutex ledger;
  const auto withdraw = [&]() -> task<> {
    const bool had_enough = balance >= 100;
    const mutex::guard held = co_await ledger.lock();
    if (is_buggy ? had_enough : balance >= 100) {
      balance -= 100;
    }
  };
  co_await when_all(withdraw(), withdraw());
  demand(balance == 0, "overdrawn");
}

task<> read_a_message(bool is_buggy) {
  net::tcp_listener listener = net::tcp_listener::bind("127.0.0.1", 7000);
  net::tcp_stream client = co_await net::tcp_stream::connect("127.0.0.1", 7000);
  net::tcp_stream server = co_await listener.accept();
  co_await client.write_all("hello\n");
  std::string message;
  do {
    const io::buffer data = co_await server.receive();
    message += data.text();
  } while (!is_buggy && !message.ends_with('\n'));
  demand(message == "hello\n", "half a message");
}

TEST_CASE("explore finds a planted bug, replays it from its seed, and passes the cure") {
  using scenario = task<> (*)(bool);
  const auto [planted, symptom] = GENERATE(table<scenario, std::string>({
      {take_two_locks, "deadlock"},
      {take_two_locks, "lock_both"},
      {withdraw_twice, "overdrawn"},
      {read_a_message, "half a message"},
  }));
  std::uint64_t runs = 0;
  const auto buggy = [&runs, play = planted] {
    ++runs;
    return play(true);
  };
  const simulation_failure found = failure_of([&] { testing::explore(200, buggy); });
  CHECK_THAT(found.what(), mentions(symptom));
  CHECK(runs == found.seed());
  CHECK_THROWS_WITH(testing::simulate(found.seed(), buggy), mentions(symptom));
  {
    runs = 0;
    const replaying key{key_in(found)};
    CHECK_THROWS_WITH(testing::explore(200, buggy), found.what());
    CHECK(runs == 1);
  }
  CHECK_NOTHROW(testing::explore(200, [play = planted] { return play(false); }));
}

TEST_CASE("explore stops at the first seed that fails, and keeps its exception") {
  const auto unlucky = [] { demand(testing::current_seed() % 13 != 0, "unlucky"); };
  CHECK_NOTHROW(testing::explore(12, unlucky));
  const simulation_failure found = failure_of([&] { testing::explore(100, unlucky); });
  CHECK(found.what() == std::string{"seed 13 failed: unlucky\nreplay it with WHORL_SEED=13"});
  CHECK_THROWS_WITH(std::rethrow_exception(found.cause()), "unlucky");
  const replaying beyond{"1300"};
  CHECK(failure_of([&] { testing::explore(1, unlucky); }).seed() == 1300);
}

TEST_CASE("an exploration that could prove nothing is refused") {
  CHECK_THROWS_AS(testing::explore(0, [] {}), usage_error);
  CHECK_THROWS_AS(testing::explore(1, [] {}, {.step_limit = 0}), usage_error);
  CHECK_THROWS_WITH(testing::explore_cancellation(1, [] {}), mentions("nothing to cancel"));
  const replaying nonsense{GENERATE("x", "-1", "7:", "7 ", "99999999999999999999")};
  CHECK_THROWS_AS(testing::explore(1, [] {}), std::invalid_argument);
}

TEST_CASE("explore_cancellation cancels at every await, of children too, and nowhere outside") {
  std::vector<int> reached(5);
  int finished = 0;
  const auto scenario = [&]() -> task<> {
    int steps = 0;
    const auto child = [&]() -> task<> {
      co_await checkpoint();
      ++steps;
      co_await yield();
      ++steps;
    };
    const auto victim = [&]() -> task<int> {
      co_await sleep_for(1s);
      ++steps;
      co_await when_all(child());
      co_await sleep_for(1s);
      co_return ++steps;
    };
    const std::optional<int> got = co_await testing::interruptible(victim());
    demand(got.has_value() == (steps == 4), "lost a result");
    ++reached[steps];
    co_await sleep_for(1s);
    ++finished;
  };
  const std::uint64_t cancellations = testing::explore_cancellation(1, scenario);
  CHECK(std::ranges::count(reached, 0) == 0);
  CHECK(finished == static_cast<int>(cancellations) + 1);
}

TEST_CASE("explore_cancellation finds a value lost between two awaits, and replays it") {
  const auto relay_one = [](bool is_buggy) -> task<> {
    const channel<int> from{1};
    const channel<int> to{1};
    co_await from.send(1);
    const auto relay = [&]() -> task<> {
      const std::optional<int> value = co_await from.receive();
      task<> sending = to_task(to.send(value.value_or(0)));
      if (!is_buggy) {
        sending = shield(std::move(sending));
      }
      co_await sending;
    };
    co_await testing::interruptible(relay());
    demand(from.size() + to.size() == 1, "the value is gone");
  };
  const auto explore_bug = [&] {
    testing::explore_cancellation(1, [&] { return relay_one(true); });
  };
  const simulation_failure found = failure_of(explore_bug);
  CHECK_THAT(found.what(), mentions("cancellation at point") && mentions("the value is gone"));
  CHECK(testing::explore_cancellation(20, [&] { return relay_one(false); }) >= 60);
  const replaying key{key_in(found)};
  CHECK_THROWS_WITH(explore_bug(), found.what());
}

}  // namespace
}  // namespace whorl::test
