#include <whorl/sync/event.hpp>

#include "support/support.hpp"
#include "support/threads.hpp"

#include <atomic>
#include <memory>
#include <thread>
#include <vector>

namespace whorl::test {
namespace {

/// A runtime whose only room is taken, until `go` is set.
struct full_runtime {
  explicit full_runtime(decltype(runtime_options::when_full) policy, error_handler on_error = {})
      : rt{{.workers = each_worker_count().workers,
            .on_error = std::move(on_error),
            .max_submissions = 1,
            .when_full = std::move(policy)}} {}

  event go;
  runtime rt;
  handle<> occupant = rt.submit([this] { return go.wait(); });
};

task<int> doubled_later(int number) {
  co_await sleep_for(1ms);
  co_return 2 * number;
}

TEST_CASE("a failure that nobody reads is printed, as is one of the handler for those") {
  const auto printed_with = [](const error_handler& on_error) {
    return abort_message_of([&] {
      runtime rt{{.workers = 1, .on_error = on_error}};
      rt.submit(fail_with, "unread");
      rt.shutdown();
      std::ignore = rt.await_termination(10s);
      std::abort();
    });
  };
  CHECK_THAT(printed_with({}), mentions("whorl: unhandled error in a task: unread\n"));
  CHECK_THAT(printed_with([](const std::exception_ptr&) { throw 1; }),
             mentions("whorl: unhandled error in a task: not a std::exception\n"));
}

TEST_CASE("a submitted function keeps the alignment of what it holds") {
  struct alignas(256) wide {
    std::uintptr_t operator()() const { return reinterpret_cast<std::uintptr_t>(this); }
  };
  runtime rt{each_worker_count()};
  std::vector<handle<std::uintptr_t>> addresses(8);
  std::ranges::generate(addresses, [&] { return rt.submit(wide{}); });
  for (handle<std::uintptr_t>& address : addresses) {
    CHECK(address.get() % alignof(wide) == 0);
  }
}

TEST_CASE("a full runtime rejects outside work until a task has ended, but not that of its tasks") {
  full_runtime full{rejection_policy::reject};
  CHECK_THROWS_WITH(full.rt.submit([] {}), mentions("max_submissions"));
  auto kept = std::make_unique<int>(1);
  CHECK_FALSE(full.rt.try_submit([](std::unique_ptr<int>) {}, std::move(kept)));
  CHECK(kept != nullptr);
  CHECK(full.rt.stats().rejections == 2);
  const auto from_inside = [&]() -> task<int> {
    co_return co_await full.rt.submit(doubled_later, 2);
  };
  CHECK(full.rt.block_on(from_inside()) == 4);

  full.go.set();
  full.occupant.get();
  CHECK(full.rt.try_submit(doubled_later, 3).get() == 6);
}

TEST_CASE("submitters that wait for room all get it, and never exceed the bound") {
  runtime rt{{.workers = each_worker_count().workers,
              .max_submissions = 3,
              .when_full = rejection_policy::wait}};
  std::atomic<int> inside{0};
  std::atomic<int> within_bound{0};
  const auto flood = [&] {
    for (int i = 0; i < 100; ++i) {
      rt.submit([&]() -> task<> {
        const counted here{inside};
        co_await sleep_for(20us);
        within_bound += static_cast<int>(inside <= 3);
      });
    }
  };
  {
    const std::jthread other{flood};
    flood();
  }
  rt.shutdown();
  REQUIRE(rt.await_termination(50s));
  CHECK(within_bound == 200);
}

TEST_CASE("shutdown turns away a submitter that waits, and a worker is never made to wait") {
  full_runtime full{rejection_policy::wait};
  CHECK_THROWS_AS(run([&] { full.rt.submit([] {}); }), usage_error);
  const std::jthread closer{[&] {
    std::this_thread::sleep_for(5ms);
    full.rt.shutdown();
  }};
  CHECK_THROWS_AS(full.rt.submit([] {}), rejected);
}

TEST_CASE("work that is run in the caller has ended when submit returns") {
  error_log log;
  full_runtime full{rejection_policy::run_in_caller, log.handler()};
  CHECK(full.rt.submit(std::this_thread::get_id).get() == std::this_thread::get_id());
  auto coroutine = full.rt.submit(doubled_later, 4);
  CHECK(coroutine.is_ready());
  CHECK(coroutine.get() == 8);

  CHECK_THROWS_WITH(full.rt.submit(fail_with, "read").get(), "read");
  full.rt.submit([] { throw std::runtime_error{"unread"}; });
  CHECK(log.messages() == std::vector<std::string>{"unread"});
}

TEST_CASE("a rejection handler may run the work elsewhere, drop it or throw") {
  runtime relief{{.workers = 1}};
  int calls = 0;
  full_runtime full{[&](task<> refused) {
    if (++calls == 1) {
      relief.submit([](task<> work) { return work; }, std::move(refused));
    } else if (calls == 3) {
      throw std::runtime_error{"try later"};
    }
  }};
  CHECK(full.rt.submit(doubled_later, 5).get() == 10);
  CHECK(code_thrown_by([&] { full.rt.submit([] {}).get(); }) == std::errc::operation_canceled);
  CHECK_THROWS_WITH(full.rt.submit([] {}), "try later");
}

TEST_CASE("a delayed submission is never early, and can be cancelled") {
  runtime rt{each_worker_count()};
  const clock::time_point start = clock::now();
  CHECK(rt.submit_after(5ms, clock::now).get() >= start + 5ms);
  CHECK(rt.submit_after(-1s, doubled_later, 1).get() == 2);
  auto distant = rt.submit_after(std::chrono::years{1000}, [] {});
  distant.cancel();
  CHECK(code_thrown_by([&] { distant.get(); }) == std::errc::operation_canceled);
}

TEST_CASE("a fixed rate counts from the start, and a fixed delay from the end of the last run") {
  runtime rt{each_worker_count()};
  struct span {
    clock::time_point begin;
    clock::time_point end;
  };
  const auto note = [](std::vector<span>* runs) -> task<> {
    const clock::time_point begin = clock::now();
    co_await sleep_for(runs->empty() ? 5ms : 1ms);
    runs->push_back({begin, clock::now()});
    if (runs->size() == 4) {
      throw std::runtime_error{"enough"};
    }
  };
  std::vector<span> at_rate;
  std::vector<span> with_delay;
  const clock::time_point start = clock::now();
  CHECK_THROWS_WITH(rt.submit_at_fixed_rate(2ms, note, &at_rate).get(), "enough");
  CHECK_THROWS_WITH(rt.submit_with_fixed_delay(2ms, note, &with_delay).get(), "enough");
  for (std::size_t i = 1; i < 4; ++i) {
    // The first run takes the times of the next two, which are skipped.
    CHECK(at_rate.at(i).begin >= start + (i + 3) * 2ms);
    CHECK(with_delay.at(i).begin >= with_delay.at(i - 1).end + 2ms);
  }
}

TEST_CASE("a series ends when it is cancelled, and at shutdown once its run has finished") {
  event go;
  runtime rt{each_worker_count()};
  CHECK_THROWS_AS(rt.submit_at_fixed_rate(0s, [] {}), usage_error);
  std::atomic<int> runs{0};
  auto cancelled_series = rt.submit_at_fixed_rate(1ns, [&] { ++runs; });
  block_until([&] { return runs >= 3; });
  cancelled_series.cancel();
  CHECK(code_thrown_by([&] { cancelled_series.get(); }) == std::errc::operation_canceled);

  std::atomic<int> steps{0};
  auto waiting = rt.submit_at_fixed_rate(1h, [] {});
  auto running = rt.submit_with_fixed_delay(1ms, [&]() -> task<> {
    ++steps;
    co_await go.wait();
    ++steps;
  });
  block_until([&] { return steps == 1; });
  rt.shutdown();
  waiting.get();
  go.set();
  running.get();
  CHECK(steps == 2);
}

}  // namespace
}  // namespace whorl::test
