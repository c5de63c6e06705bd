#include <whorl/scope/race.hpp>
#include <whorl/sync/event.hpp>

#include "support/support.hpp"

#include <thread>

namespace whorl::test {
namespace {

TEST_CASE("a task that yields goes behind all that are ready") {
  std::string order;
  const auto take_turns = [&](char name) -> task<> {
    for (int i = 0; i < 3; ++i) {
      order += name;
      co_await yield();
    }
  };
  run({.workers = 1}, with_scope([&](scope& players) -> task<> {
        for (const char name : {'a', 'b', 'c'}) {
          players.spawn(take_turns, name);
        }
        co_return;
      }));
  CHECK(order == "abcabcabc");
}

TEST_CASE("neither a wake-up nor a cancellation runs its task inside the call") {
  const bool cancels = GENERATE(false, true);
  event go;
  std::string order;
  const auto sleeper = [&]() -> task<> {
    order += "waits, ";
    std::ignore = co_await attempt(go.wait());
    order += "woken";
  };
  run({.workers = 1}, with_scope([&](scope& children) -> task<> {
        handle<> child = children.spawn(sleeper);
        while (order.empty()) {
          co_await yield();
        }
        if (cancels) {
          child.cancel();
        } else {
          go.set();
        }
        order += "returned, ";
      }));
  CHECK(order == "waits, returned, woken");
}

TEST_CASE("a runtime may be destroyed while the thread that woke its last task is in that call") {
  const runtime_options options = each_worker_count();
  int woken = 0;
  for (int round = 0; round < 20; ++round) {
    event go;
    std::atomic<bool> is_waiting{false};
    const auto wait = [&]() -> task<> { co_await go.wait(); };
    // A worker that is busy finds the task without being told of it.
    const auto keep_busy = [&]() -> task<> {
      is_waiting = true;
      is_waiting.notify_one();
      for (;;) {
        co_await yield();
      }
    };
    const std::jthread waker{[&] {
      is_waiting.wait(false);
      go.set();
    }};
    const auto rt = std::make_unique<runtime>(options);
    woken += static_cast<int>(rt->block_on(race(wait(), keep_busy())).winner == 0);
  }
  CHECK(woken == 20);
}

}  // namespace
}  // namespace whorl::test
