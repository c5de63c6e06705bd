#include <whorl/runtime/signal_dumper.hpp>
#include <whorl/scope/shield.hpp>
#include <whorl/sync/channel.hpp>
#include <whorl/sync/event.hpp>
#include <whorl/sync/mutex.hpp>

#include "inspect/support.hpp"

#include <fmt/format.h>

#include <csignal>
#include <future>
#include <regex>

namespace app {
namespace {

/// Without places and times.
std::string outline(const std::string& dump) {
  return std::regex_replace(dump, std::regex{R"( \([^)]*\)| in [0-9][^\n]*)"}, "");
}

constexpr int line_of_take = __LINE__ + 1;
task<> take(channel<int> from) {
  co_await from.receive();
}

task<> clerk(channel<int> from) {
  co_await with_timeout(1h, take(from));
}

task<> office(int idlers) {
  const channel<int> orders{1};
  co_await with_scope([&](scope& staff) -> task<> {
    for (int i = 0; i < idlers; ++i) {
      staff.spawn(rest);
    }
    staff.spawn(clerk, orders);
    co_await forever();
  });
}

task<> descend(int depth) {
  if (depth == 0) {
    co_await forever();
  } else {
    co_await descend(depth - 1);
  }
}

task<> nest(int depth) {
  if (depth == 0) {
    co_await rest();
  } else {
    co_await when_all(nest(depth - 1), to_task(yield()));
  }
}

task<> linger(event* leave) {
  co_await shield(leave->wait());
}

task<> keep_yielding() {
  for (;;) {
    co_await yield();
  }
}

task<std::string> dump_among_others() {
  co_return co_await with_scope([](scope& others) -> task<std::string> {
    others.spawn(keep_yielding);
    co_await yield();
    others.spawn(rest);
    others.spawn(rest);
    std::string dump = dump_tasks();
    others.cancel();
    co_return dump;
  });
}

task<> hold_worker(std::latch* released) {
  co_await sleep_for(1ms);
  co_await with_timeout(1h, block_until(released));
}

task<> churn(mutex* lock, channel<int> pipe) {
  for (;;) {
    co_await with_scope([&](scope& children) -> task<> {
      children.spawn(fib, 12);
      children.spawn(take, pipe);
      children.spawn(rest).cancel();
      children.spawn([] { std::this_thread::yield(); });
      [[maybe_unused]] const auto in_time =
          co_await as_result(with_timeout(20us, when_all(8, [](std::size_t) { return fib(14); })));
      const auto guard = co_await lock->lock();
      co_await sleep_for(10us);
      children.cancel();
    });
    co_await checkpoint();
  }
}

TEST_CASE("a dump shows each task's name, wait, deadline and chain, and counts alike tasks") {
  runtime rt{each_worker_count()};
  rt.submit(office, 5000);
  dump_with("5000 x app::rest: waiting");
  const std::string dump = dump_with("app::clerk: waiting");
  CHECK(outline(dump) ==
        "runtime 1: 5002 tasks\n"
        "- app::office: waiting for a sleep\n"
        "    in app::office::{lambda}\n"
        "    in app::office\n"
        "  - app::clerk: waiting for a channel, to receive, deadline\n"
        "      in app::take\n"
        "      in app::clerk\n"
        "  - 5000 x app::rest: waiting for a sleep\n"
        "      in app::rest\n");
  CHECK(has(dump, fmt::format("in app::take (dump.cpp:{})", line_of_take)));
  CHECK(has(dump, "deadline in 3"));
}

TEST_CASE("a dump covers every runtime, and says so if there is none") {
  CHECK(dump_tasks() == "no runtime\n");
  const runtime idle{{.workers = 1}};
  runtime busy{{.workers = 1}};
  busy.submit(rest);
  CHECK(outline(dump_with("waiting")) ==
        "runtime 1: 0 tasks\n\nruntime 2: 1 task\n- app::rest: waiting for a sleep\n"
        "    in app::rest\n");
}

TEST_CASE("a task that dumps sees itself running, and those that have never waited ready") {
  const std::string dump = outline(run({.workers = 1}, dump_among_others()));
  CAPTURE(dump);
  CHECK(has(dump,
            "runtime 1: 4 tasks\n"
            "- app::dump_among_others: running\n"
            "    in app::dump_among_others::{lambda}\n"));
  CHECK(has(dump, "  - app::keep_yielding: ready\n"));
  CHECK(has(dump, "  - 2 x app::rest: ready\n"));
}

TEST_CASE("a dump shows a task that is slow to be cancelled") {
  event leave;
  runtime rt{each_worker_count()};
  const handle<> lingering = rt.submit(linger, &leave);
  lingering.cancel();
  const std::string dump = dump_with("waiting");
  leave.set();
  CHECK(has(dump, "- app::linger: cancelling, waiting for an event"));
}

TEST_CASE("a dump does not wait for a blocked worker, and names what it runs") {
  std::latch released{1};
  runtime rt{{.workers = 1}};
  rt.submit(hold_worker, &released);
  dump_with("block_until");
  rt.submit(rest);
  const std::string dump = outline(dump_tasks());
  released.count_down();
  CAPTURE(dump);
  CHECK(has(dump, "- app::hold_worker: running"));
  CHECK(has(dump, "    in app::block_until\n    in app::hold_worker\n"));
  CHECK(has(dump, "- app::rest: ready\n"));
}

TEST_CASE("deep recursion takes a few lines of a dump") {
  runtime rt{each_worker_count()};
  rt.submit(descend, 50'000);
  rt.submit(nest, 20'000);
  dump_with("50001 times");
  const std::string dump = dump_with("20000 x app::nest, nested: waiting for when_all");
  CAPTURE(dump);
  CHECK(has(dump, "50001 times"));
  CHECK(has(dump, "20000 x app::nest, nested"));
  CHECK(dump.size() < 1000);
}

TEST_CASE("dumps are safe while tasks fork, wait, time out and are woken from outside") {
  mutex lock;
  const channel<int> pipe{1};
  runtime rt{each_worker_count()};
  for (int i = 0; i < 4; ++i) {
    rt.submit(churn, &lock, pipe);
  }
  const std::jthread outsider{[&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      static_cast<void>(pipe.try_send(1));
      rt.submit(rest).cancel();
      std::this_thread::sleep_for(50us);
    }
  }};
  bool saw_churn = false;
  for (const auto until = clock::now() + 300ms; clock::now() < until || !saw_churn;) {
    handle<std::string> from_inside = rt.submit(dump_tasks);
    saw_churn = has(dump_tasks(), "app::churn") || saw_churn;
    CHECK(has(from_inside.get(), "whorl::dump_tasks: running"));
  }
}

TEST_CASE("a signal dumps the tasks, even when no worker is free") {
  std::promise<std::string> dumped;
  const signal_dumper on_demand{SIGUSR1, [&](const std::string& dump) { dumped.set_value(dump); }};
  std::latch released{1};
  runtime rt{{.workers = 1}};
  rt.submit(block_until, &released);
  dump_with("app::block_until: running");
  std::raise(SIGUSR1);
  const std::string dump = dumped.get_future().get();
  released.count_down();
  CHECK(outline(dump) ==
        "runtime 1: 1 task\n- app::block_until: running\n    in app::block_until\n");
  CHECK_THROWS_AS(signal_dumper{SIGKILL}, std::system_error);
}

}  // namespace
}  // namespace app
