#include "support/support.hpp"

#include <whorl/scope/shield.hpp>

#include <span>
#include <thread>

namespace whorl::test {
namespace {

task<> stay(std::atomic<int>& live) {
  const counted here{live};
  co_await forever();
}

TEST_CASE("a scope waits for its children and theirs, and gives the body's value") {
  const schedule plan = each_schedule();
  const int count = plan.rounds(1'000);
  std::atomic<int> done{0};
  const auto body = [&](scope& children) -> task<int> {
    for (int i = 0; i < count; ++i) {
      children.spawn([&]() -> task<> {
        co_await yield();
        children.spawn([&] { ++done; });
      });
    }
    co_return co_await children.spawn([](int half) { return 2 * half; }, 21);
  };
  CHECK(run(plan, with_scope(body)) == 42);
  CHECK(done == count);
}

TEST_CASE("a failure of the body or of a child cancels the rest, which end first") {
  const bool body_fails = GENERATE(false, true);
  const bool handle_is_read = GENERATE(false, true);
  error_log log;
  schedule plan = each_schedule();
  plan.on_error = log.handler();
  std::atomic<int> live{0};
  const auto body = [&](scope& children) -> task<> {
    for (int i = 0; i < 10; ++i) {
      children.spawn(stay, std::ref(live));
    }
    co_await yield_until(live, 10);
    if (body_fails) {
      co_await fail_with("boom");
    }
    handle<> child = children.spawn(fail_with, "boom");
    if (handle_is_read) {
      co_await shield(child);
    }
  };
  CHECK_THROWS_WITH(run(plan, with_scope(body)), "boom");
  CHECK(live == 0);
  CHECK(log.messages().empty());
}

TEST_CASE("a scope absorbs its own cancellation, but not that from outside") {
  const schedule plan = each_schedule();
  std::atomic<int> live{0};
  run(plan, with_scope([&](scope& children) -> task<> {
        children.spawn(stay, std::ref(live));
        children.cancel();
        children.spawn(stay, std::ref(live));
        co_await forever();
      }));
  const auto leave_child = [&](scope& children) -> task<int> {
    children.spawn(stay, std::ref(live));
    co_return 1;
  };
  CHECK(run(plan, as_result(with_timeout(2ms, with_scope(leave_child)))).error() ==
        std::errc::timed_out);
  const auto owe_value = [](scope& children) -> task<int> {
    children.cancel();
    co_await checkpoint();
    co_return 1;
  };
  CHECK(run(plan, as_result(with_scope(owe_value))).error() == std::errc::operation_canceled);
  CHECK(live == 0);
}

TEST_CASE("cancellation is sticky, is no std::exception, and reaches a fork that has not waited") {
  int refusals = 0;
  const auto stubborn = [&](scope& outer) -> task<> {
    outer.cancel();
    for (int i = 0; i < 3; ++i) {
      try {
        co_await checkpoint();
      } catch (const std::exception&) {
        co_return;
      } catch (const cancelled&) {
        ++refusals;
      }
    }
  };
  run(each_schedule(),
      with_scope([&](scope& outer) -> task<> { co_await when_all(stubborn(outer)); }));
  CHECK(refusals == 3);
}

TEST_CASE("a running fork sees at once a cancellation from another thread") {
  runtime rt{each_worker_count()};
  std::atomic<int> stage{0};
  const auto fork = [&]() -> task<bool> {
    for (stage = 1; stage != 2;) {
      std::this_thread::yield();
    }
    co_return (co_await attempt(checkpoint())).is_cancellation();
  };
  handle<bool> root = rt.submit([&]() -> task<bool> {
    co_await checkpoint();
    co_return std::get<0>(co_await when_all(fork()));
  });
  while (stage != 1) {
    std::this_thread::yield();
  }
  root.cancel();
  stage = 2;
  CHECK(root.get());
}

TEST_CASE("cancelling one child leaves the scope and the others alone") {
  std::atomic<int> live{0};
  const auto body = [&](scope& children) -> task<std::error_code> {
    handle<> victim = children.spawn(stay, std::ref(live));
    const result<> impatient = co_await as_result(with_timeout(1ms, victim));
    victim.cancel();
    co_await children.spawn([] { return sleep_for(1ms); });
    const result<> ended = co_await as_result(victim);
    co_return impatient.error() == std::errc::timed_out ? ended.error() : std::error_code{};
  };
  CHECK(run(each_schedule(), with_scope(body)) == std::errc::operation_canceled);
}

TEST_CASE("a supervisor hands failures over, and the siblings go on") {
  error_log log;
  std::atomic<int> done{0};
  const auto body = [&](scope& children) -> task<> {
    for (int i = 0; i < 5; ++i) {
      children.spawn(fail_with, "boom");
      children.spawn([&]() -> task<> {
        co_await sleep_for(2ms);
        ++done;
      });
    }
    co_return;
  };
  error_log further;
  schedule plan = each_schedule();
  plan.on_error = further.handler();
  run(plan, with_supervisor(log.handler(), body));
  CHECK(log.messages().size() == 5);
  CHECK(done == 5);
  CHECK(further.messages().empty());
  CHECK_THROWS_WITH(run(plan, with_supervisor(std::rethrow_exception, body)), "boom");
  CHECK(further.messages().size() == 4);
  CHECK_THROWS_AS(with_supervisor(error_handler{}, body), usage_error);
}

TEST_CASE("a shield holds cancellation off, and it applies again afterwards") {
  int reached = 0;
  run(each_schedule(), with_scope([&](scope& children) -> task<> {
        children.cancel();
        co_await shield(when_all(sleep_for(1ms), yield()));
        const result<> bounded = co_await shield(as_result(with_timeout(1ms, forever())));
        reached = bounded.error() == std::errc::timed_out ? 1 : -1;
        co_await shield(checkpoint());
        co_await checkpoint();
        reached = 2;
      }));
  CHECK(reached == 1);
}

TEST_CASE("what a scope makes outlives its children") {
  std::atomic<int> live{0};
  int live_for_child = 0;
  run(each_schedule(), with_scope([&](scope& children) -> task<> {
        children.spawn(
            [&](counted* /*borrowed*/) -> task<> {
              co_await sleep_for(1ms);
              live_for_child = live;
            },
            &children.make<counted>(live));
        co_return;
      }));
  CHECK(live_for_child == 1);
  CHECK(live == 0);
}

TEST_CASE("spawn refuses to borrow a local of the body") {
  const int form = GENERATE(0, 1, 2);
  const auto body = [&](scope& children) -> task<> {
    int local = 0;
    const auto ignore = [](auto /*borrowed*/) {};
    if (form == 0) {
      children.spawn(ignore, &local);
    } else if (form == 1) {
      children.spawn(ignore, std::cref(local));
    } else {
      children.spawn(ignore, std::span{&local, 1});
    }
    co_return;
  };
  CHECK_THROWS_WITH(run(with_scope(body)), mentions("local of the scope's body"));
}

TEST_CASE("a spawn from outside is run or refused, as the scope ends") {
  runtime rt{each_worker_count()};
  for (int round = 0; round < 50; ++round) {
    std::atomic<int> ran{0};
    int accepted = 0;
    std::string refusal;
    rt.block_on(with_scope([&](scope& children) -> task<> {
      // The scope destroys what it made once it has finished, and so joins this thread.
      children.make<std::jthread>([&] {
        try {
          for (;; ++accepted) {
            children.spawn([&] { ++ran; }).get();
          }
        } catch (const usage_error& error) {
          refusal = error.what();
        }
      });
      co_await sleep_for(100us);
    }));
    CHECK(ran == accepted);
    CHECK_THAT(refusal, mentions("scope that has finished"));
  }
}

TEST_CASE("a handle gives its result once") {
  runtime rt;
  handle<int> once = rt.submit([] { return 1; });
  CHECK(once.get() == 1);
  CHECK_THROWS_WITH(once.get(), mentions("taken twice"));
  CHECK_THROWS_WITH(handle<>{}.get(), mentions("empty handle"));
}

TEST_CASE("a lambda that owns something reaches an awaited function whole, through moved") {
  std::atomic<int> live{0};
  CHECK(run([&]() -> task<int> {
          auto body = [&, held = counted{live}](scope&) -> task<int> { co_return live; };
          co_return co_await with_scope(moved(body));
        }) == 2);
  CHECK(live == 0);
}

}  // namespace
}  // namespace whorl::test
