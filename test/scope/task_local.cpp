#include <whorl/scope/task_local.hpp>

#include <whorl/scope/shield.hpp>

#include "support/interruption.hpp"

namespace whorl::test {
namespace {

const task_local<int> request_number;
const task_local<std::string> user_name;

task<int> read_request_number() {
  co_return request_number.get();
}

TEST_CASE("a task_local is shadowed, restored, and apart from other names") {
  const auto inner = []() -> task<std::string> {
    const int shadowing = co_await request_number.with(2, read_request_number());
    co_return user_name.get() + std::to_string(shadowing) + std::to_string(request_number.get());
  };
  CHECK(run(request_number.with(1, user_name.with("ann", inner()))) == "ann21");
  CHECK(request_number.find() == nullptr);
  CHECK_THROWS_AS(run(user_name.with("ann", read_request_number())), usage_error);
}

TEST_CASE("a spawned task has the task_local of its scope, which outlives it") {
  const auto body = [](scope& children) -> task<int> {
    const auto spawn = [&]() -> task<handle<int>> {
      co_return children.spawn(read_request_number);
    };
    handle<int> child = co_await request_number.with(2, spawn());
    co_return co_await child;
  };
  CHECK(run(each_schedule(), request_number.with(1, with_scope(body))) == 1);
}

TEST_CASE("a task_local follows its children across workers and interruptions, and is destroyed") {
  const task_local<counted> token;
  std::atomic<int> live{0};
  std::atomic<int> wrong{0};
  const auto check = [&](int expected, std::uint64_t choice) -> task<> {
    co_await dawdle(choice);
    wrong += static_cast<int>(request_number.get() != expected || token.find() == nullptr);
  };
  const schedule plan = each_schedule();
  run(plan, seeded_rounds(plan.rounds(100), [&](std::minstd_rand& random) -> task<> {
        const auto number = static_cast<int>(random());
        const auto family = [&, a = random(), b = random()](scope& children) -> task<> {
          children.spawn(check, number, a);
          co_await when_all(check(number, b), shield(check(number, a + b)));
        };
        task<> victim = request_number.with(number, token.with(counted{live}, with_scope(family)));
        co_await survives_interruption(random(), std::move(victim));
        wrong += static_cast<int>(request_number.find() != nullptr);
      }));
  CHECK(wrong == 0);
  CHECK(live == 0);
}

}  // namespace
}  // namespace whorl::test
