#include "support/support.hpp"

#include <memory>
#include <optional>

namespace whorl::test {
namespace {

template <class T>
task<T> give(T value) {
  co_return std::forward<T>(value);
}

task<int> count_down(int depth, bool suspend_at_bottom) {
  if (depth == 0) {
    if (suspend_at_bottom) {
      co_await yield();
    }
    co_return 0;
  }
  co_return 1 + co_await count_down(depth - 1, suspend_at_bottom);
}

task<int> no_locals() {
  if (co_await give(true)) {
    co_return 1;
  }
  co_return 2;
}

TEST_CASE("a task gives any kind of result") {
  runtime rt{each_worker_count()};
  CHECK(*rt.block_on(give(std::make_unique<int>(7))) == 7);

  int referent = 0;
  CHECK(&rt.block_on(give<int&>(referent)) == &referent);

  std::atomic<int> live{0};
  {
    const counted no_default = rt.block_on(give(counted{live}));
    CHECK(live == 1);
  }
  CHECK(live == 0);
}

TEST_CASE("an exception reaches the awaiting task") {
  const auto catcher = []() -> task<std::string> {
    try {
      co_await fail_with("boom");
    } catch (const std::runtime_error& error) {
      co_return error.what();
    }
    co_return "nothing";
  };
  CHECK(run(catcher) == "boom");
  CHECK_THROWS_WITH(run(fail_with("out")), "out");
}

TEST_CASE("a task that is never awaited does nothing, and frees its arguments") {
  std::atomic<int> live{0};
  bool ran = false;
  const auto body = [](counted /*argument*/, bool& flag) -> task<> {
    flag = true;
    co_return;
  };
  {
    [[maybe_unused]] const task<> lazy = body(counted{live}, ran);
    const auto joined = when_all(body(counted{live}, ran), body(counted{live}, ran));
    CHECK(live == 3);
  }
  CHECK(live == 0);
  CHECK_FALSE(ran);
}

TEST_CASE("a task's parameters are gone before its caller goes on") {
  std::atomic<int> live{0};
  const auto callee = [](counted /*argument*/) -> task<> { co_await yield(); };
  CHECK(run(each_worker_count(), [&]() -> task<int> {
          task<> child = callee(counted{live});
          co_await child;
          co_return live;
        }) == 0);
}

TEST_CASE("the stack stays bounded at any await depth") {
  const bool suspends = GENERATE(false, true);
  CHECK(run(each_worker_count(), count_down(200'000, suspends)) == 200'000);
}

TEST_CASE("the stack stays bounded in a long loop of ready awaits") {
  CHECK(run([]() -> task<int> {
          int sum = 0;
          for (int i = 0; i < 300'000; ++i) {
            sum += co_await give(1);
          }
          co_return sum;
        }) == 300'000);
}

TEST_CASE("awaiting an empty task names the mistake") {
  const auto twice = []() -> task<> {
    task<int> once = give(1);
    co_await once;
    co_await once;
  };
  CHECK_THROWS_WITH(run(twice), mentions("empty task"));
  CHECK_THROWS_AS(run(task<>{}), usage_error);
}

TEST_CASE("an operation outside a runtime stops the program with a message") {
  CHECK_THAT(abort_message_of([] { static_cast<void>(checkpoint().await_ready()); }),
             mentions("outside a runtime"));
  CHECK_THAT(abort_message_of([] { sync_wait(sleep_for(1ms)); }), mentions("outside a runtime"));
}

TEST_CASE("as_result converts system errors, and nothing else") {
  runtime rt;
  const auto refuse = []() -> task<int> {
    throw std::system_error{std::make_error_code(std::errc::broken_pipe)};
    co_return 0;
  };
  CHECK(*rt.block_on(as_result(give(3))) == 3);
  CHECK(rt.block_on(as_result(refuse())).error() == std::errc::broken_pipe);
  CHECK_THROWS_WITH(rt.block_on(as_result(fail_with("other"))), "other");
  CHECK(code_thrown_by([&] {
          static_cast<void>(rt.block_on(with_timeout(1ms, as_result(forever()))));
        }) == std::errc::timed_out);
}

TEST_CASE("a failure that a fallible returns is thrown with its context") {
  const auto refuse = []() -> fallible<> { co_return failure{std::errc::io_error, "read /x"}; };
  CHECK_THROWS_WITH(run(refuse), mentions("read /x"));
  CHECK(run(as_result(refuse())).error() == std::errc::io_error);
}

TEST_CASE("g++ 12's misplaced frame is caught, and other compilers run the coroutine") {
  if constexpr (detail::built_by_gcc_12) {
    CHECK_THAT(abort_message_of([&] { run(no_locals()); }), mentions("g++ 12"));
  } else {
    CHECK(run(no_locals()) == 1);
  }
}

}  // namespace
}  // namespace whorl::test
