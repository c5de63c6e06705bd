#include <whorl/core/maybe_ready.hpp>

#include "support/support.hpp"

#include <memory>
#include <numeric>
#include <thread>

namespace whorl::test {
namespace {

task<long> add_halves(long first, long last);

/// The sum of `first` to `last`. Only the leaves are ready.
maybe_ready<long> sum_by_halves(long first, long last) {
  if (first == last) {
    return first;
  }
  return add_halves(first, last);
}

task<long> add_halves(long first, long last) {
  const long middle = first + (last - first) / 3;
  if (first % 101 == 0) {
    co_await yield();
  }
  if (first % 2 == 0) {
    const auto both =
        co_await when_all(sum_by_halves(first, middle), sum_by_halves(middle + 1, last));
    co_return std::get<0>(both) + std::get<1>(both);
  }
  const std::vector<long> both = co_await when_all(2, [=](std::size_t half) {
    return half == 0 ? sum_by_halves(first, middle) : sum_by_halves(middle + 1, last);
  });
  co_return both[0] + both[1];
}

task<std::unique_ptr<int>> box_later(int value) {
  co_await yield();
  co_return std::make_unique<int>(value);
}

TEST_CASE("a join may mix ready values with tasks") {
  CHECK(run(each_worker_count(), add_halves(1, 50'000)) == 1'250'025'000);
}

TEST_CASE("a maybe_ready gives its value or its task's, once") {
  using box = maybe_ready<std::unique_ptr<int>>;
  const int sum = run(each_schedule(), []() -> task<int> {
    box now = std::make_unique<int>(1);
    const auto first = co_await now;
    const auto second = co_await with_timeout(1h, box{box_later(2)});
    const auto rest =
        co_await as_result(when_all(box{std::make_unique<int>(4)}, box{box_later(8)}));
    try {
      co_await now;
    } catch (const usage_error&) {
      co_return *first + *second + *std::get<0>(*rest) + *std::get<1>(*rest);
    }
    co_return 0;
  }());
  CHECK(sum == 15);
}

TEST_CASE("a loop over ready values lets others run, and its join can be cancelled") {
  const auto spin = []() -> task<> {
    for (;;) {
      co_await when_all(sum_by_halves(1, 1), sum_by_halves(2, 2));
    }
  };
  const auto await_flag = [](const std::atomic<bool>& is_set) -> task<> {
    while (!is_set) {
      co_await sum_by_halves(1, 1);
    }
  };
  const auto set_later = [](std::atomic<bool>& is_set) -> task<> {
    co_await sleep_for(1ms);
    is_set = true;
  };
  runtime rt{{.workers = 1}};
  CHECK(code_thrown_by([&] { rt.block_on(with_timeout(1ms, spin())); }) == std::errc::timed_out);
  std::atomic<bool> is_set{false};
  rt.block_on(when_all(await_flag(is_set), set_later(is_set)));
}

TEST_CASE("when_all calls plain functions and coroutine lambdas, and keeps them to the end") {
  const auto plain = [text = std::string(40, 'p')] { return text; };
  const auto coroutine = [text = std::string(40, 'c')]() -> task<std::string> {
    co_await yield();
    co_return text;
  };
  int calls = 0;
  const auto [first, second, nothing, fourth] =
      run(each_schedule(), when_all(plain, coroutine, [&] { ++calls; }, box_later(3)));
  CHECK(first == std::string(40, 'p'));
  CHECK(second == std::string(40, 'c'));
  CHECK(calls == 1);
  CHECK(*fourth == 3);
}

TEST_CASE("plain functions in a join run in parallel") {
  std::atomic<int> arrived{0};
  const auto meet = [&] {
    for (++arrived; arrived < 2;) {
      std::this_thread::yield();
    }
    return std::this_thread::get_id();
  };
  const auto [first, second] = run({.workers = 2}, when_all(meet, meet));
  CHECK(first != second);
}

TEST_CASE("a function that throws cancels its siblings, and those not yet called are dropped") {
  bool was_called = false;
  auto join =
      when_all(forever(), [] { throw std::runtime_error{"plain"}; }, [&] { was_called = true; });
  CHECK_THROWS_WITH(run({.workers = 1}, std::move(join)), "plain");
  CHECK(!was_called);
}

TEST_CASE("a plain function is dropped if its join is cancelled while an earlier one runs") {
  bool was_called = false;
  const auto cancel_midway = [&](scope& around) -> task<> {
    const auto cancel = [&] { around.cancel(); };
    const auto note_call = [&] { was_called = true; };
    co_await when_all(cancel, note_call);
  };
  const auto body = [&](scope& around) -> task<> {
    around.spawn(cancel_midway, std::ref(around));
    co_return;
  };
  run({.workers = 1}, with_scope(body));
  CHECK(!was_called);
}

TEST_CASE("a join that is never awaited frees its children") {
  std::atomic<int> live{0};
  const auto hold = [](counted /*held*/) -> task<int> { co_return 0; };
  {
    const auto function = [held = counted{live}] {};
    const auto join =
        when_all(function, maybe_ready<int>{hold(counted{live})}, hold(counted{live}));
    CHECK(live == 4);
  }
  CHECK(live == 0);
}

}  // namespace
}  // namespace whorl::test
