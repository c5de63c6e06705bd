#include <whorl/runtime/blocking_executor.hpp>
#include <whorl/runtime/executor.hpp>
#include <whorl/runtime/serial_executor.hpp>

#include "support/support.hpp"

#include <array>
#include <memory>
#include <numeric>
#include <string>
#include <thread>
#include <vector>

namespace whorl::test {
namespace {

struct thread_for_each_job {
  void submit(std::invocable auto job) { threads.emplace_back(std::move(job)); }
  std::vector<std::jthread> threads;
};

struct forgetful {
  static void submit(std::invocable auto /*job*/) {}
};

static_assert(!executor<int>);

void check_results_from(executor auto&& taker) {
  const auto open = [](std::unique_ptr<int> box) { return *box; };
  CHECK(submit_to(taker, open, std::make_unique<int>(7)).get() == 7);
  CHECK_THROWS_WITH(submit_to(taker, [] { throw std::runtime_error{"no"}; }).get(), "no");
}

TEST_CASE("code that knows only an executor gets results from any, a user's included") {
  runtime rt{each_worker_count()};
  check_results_from(rt);
  check_results_from(blocking_executor{rt});
  check_results_from(serial_executor{rt});
  check_results_from(thread_for_each_job{});
  forgetful dropper;
  CHECK(code_thrown_by([&] { submit_to(dropper, [] {}).get(); }) == std::errc::operation_canceled);
}

TEST_CASE("the blocking executor runs jobs where they may block") {
  runtime rt{{.workers = 1}};
  const auto wait_for_a_task = [&] { return rt.submit([] { return 3; }).get(); };
  CHECK(blocking_executor{rt}.submit(wait_for_a_task).get() == 3);
}

TEST_CASE("a serial executor runs one job at a time, in order, past failed and cancelled ones") {
  event go;
  runtime rt{each_worker_count()};
  std::vector<int> order;
  const auto note_twice = [&](int job) -> task<> {
    order.push_back(2 * job);
    co_await go.wait();
    co_await yield();
    order.push_back(2 * job + 1);
  };
  handle<> failed;
  {
    const serial_executor serial{rt};
    for (int job = 0; job < 100; ++job) {
      serial.submit(note_twice, job);
      if (job == 50) {
        failed = serial.submit(fail_with, "in the middle");
        auto dropped = serial.submit(note_twice, -1);
        dropped.cancel();
        CHECK(code_thrown_by([&] { dropped.get(); }) == std::errc::operation_canceled);
      }
    }
  }
  rt.shutdown();
  go.set();
  REQUIRE(rt.await_termination(50s));
  CHECK_THROWS_WITH(failed.get(), "in the middle");
  std::vector<int> expected(200);
  std::iota(expected.begin(), expected.end(), 0);
  CHECK(order == expected);
}

TEST_CASE("a serial job that a rejection handler keeps holds up no other") {
  event go;
  std::vector<task<>> kept;
  runtime rt{{.workers = each_worker_count().workers,
              .max_submissions = 1,
              .when_full = [&](task<> refused) { kept.push_back(std::move(refused)); }}};
  const serial_executor serial{rt};
  std::string order;
  auto first = serial.submit([&] { return go.wait(); });
  auto refused = serial.submit([&] { order += "refused "; });
  REQUIRE(kept.size() == 1);
  go.set();
  first.get();
  serial.submit([&] { order += "later "; }).get();
  rt.block_on(std::move(kept.front()));
  refused.get();
  CHECK(order == "later refused ");
}

TEST_CASE("serial jobs that are cancelled as their turn comes never overlap, and all end") {
  runtime rt{each_worker_count()};
  const serial_executor serial{rt};
  std::atomic<int> inside{0};
  std::atomic<int> overlaps{0};
  const auto job = [&]() -> task<> {
    const counted here{inside};
    overlaps += inside - 1;
    co_await yield();
  };
  for (int round = 0; round < 500; ++round) {
    const std::array jobs{serial.submit(job), serial.submit(job), serial.submit(job)};
    jobs[round % 3].cancel();
    jobs[1].cancel();
    serial.submit(job).get();
  }
  CHECK(overlaps == 0);
}

TEST_CASE("shutting down now drops the serial jobs that wait") {
  runtime rt{each_worker_count()};
  const serial_executor serial{rt};
  bool has_run = false;
  serial.submit(forever);
  auto waiting = serial.submit([&]() -> task<> {
    has_run = true;
    co_return;
  });
  rt.shutdown_now();
  CHECK(code_thrown_by([&] { waiting.get(); }) == std::errc::operation_canceled);
  CHECK_FALSE(has_run);
}

TEST_CASE("a serial executor on a full runtime does not wait for itself") {
  runtime rt{{.workers = each_worker_count().workers,
              .max_submissions = 1,
              .when_full = GENERATE(rejection_policy::wait, rejection_policy::run_in_caller)}};
  const serial_executor serial{rt};
  int unguarded = 0;
  const auto flood = [&] {
    for (int i = 0; i < 200; ++i) {
      serial.submit([&] { ++unguarded; });
    }
  };
  {
    const std::jthread other{flood};
    flood();
  }
  CHECK(serial.submit([&] { return unguarded; }).get() == 400);
}

}  // namespace
}  // namespace whorl::test
