#include <whorl/sched/blocking.hpp>
#include <whorl/scope/race.hpp>
#include <whorl/scope/shield.hpp>
#include <whorl/scope/with_priority.hpp>
#include <whorl/sync/mutex.hpp>
#include <whorl/sync/semaphore.hpp>

#include "sched/hogs.hpp"

#include <atomic>
#include <memory>
#include <thread>
#include <vector>

namespace whorl::test {
namespace {

TEST_CASE("shutdown refuses outside work, and finishes what it accepted, children included") {
  event go;
  runtime rt{each_worker_count()};
  std::atomic<int> children{0};
  auto accepted = rt.submit([&]() -> task<> {
    co_await go.wait();
    co_await with_scope([&](scope& tasks) { return tasks.spawn([&] { ++children; }); });
    co_await blocking([&] { rt.submit([&] { ++children; }); });
    rt.submit_after(2ms, [&] { ++children; });
  });
  CHECK(rt.state() == runtime_state::running);
  CHECK_FALSE(rt.await_termination(1ms));

  rt.shutdown();
  CHECK_THROWS_WITH(rt.submit([] {}), mentions("shut down"));
  CHECK_THROWS_AS(rt.block_on(yield()), rejected);
  CHECK_FALSE(rt.try_submit([] {}));
  CHECK_FALSE(rt.await_termination(1ms));
  CHECK(rt.state() == runtime_state::shutting_down);

  go.set();
  CHECK(rt.await_termination(std::chrono::hours::max()));
  CHECK(rt.state() == runtime_state::terminated);
  CHECK(children == 3);
  CHECK(rt.stats().rejections == 3);
  block_until([] { return threads_named("whorl-").empty(); });
  accepted.get();
  rt.shutdown_now();
  CHECK(rt.await_termination(0s));
}

TEST_CASE("shutdown_now cancels what was accepted, also when a task calls it") {
  runtime rt{each_worker_count()};
  auto sleeper = rt.submit(forever);
  rt.submit([&] { rt.shutdown_now(); });
  CHECK(rt.await_termination(50s));
  CHECK(code_thrown_by([&] { sleeper.get(); }) == std::errc::operation_canceled);
}

TEST_CASE("a submission that races with shutdown is run or refused, never lost") {
  const runtime_options options = each_worker_count();
  for (int round = 0; round < 30; ++round) {
    std::atomic<int> accepted{0};
    std::atomic<int> ran{0};
    runtime rt{options};
    const auto submit_until_refused = [&] {
      for (; rt.try_submit([&] { ++ran; }); std::this_thread::yield()) {
        ++accepted;
      }
    };
    {
      const std::jthread first{submit_until_refused};
      const std::jthread second{submit_until_refused};
      block_until([&] { return accepted >= round; });
      rt.shutdown();
      REQUIRE(rt.await_termination(50s));
    }
    REQUIRE(ran == accepted);
  }
}

TEST_CASE("destroying a runtime ends every kind of wait, and unwinds every task") {
  std::atomic<int> live{0};
  std::atomic<int> begun{0};
  event never;
  mutex held;
  semaphore none{1};
  const channel<int> empty;
  const channel<int> full;
  letterbox box;
  hogs hog;
  const auto lock = held.try_lock();
  const auto permit = none.try_acquire();
  runtime other{{.workers = 1}};
  auto foreign = other.submit(forever);
  {
    runtime_options options = each_worker_count();
    options.backend = GENERATE(backend::automatic, backend::epoll);
    options.blocking.max_threads = 1;
    runtime rt{options};
    int submitted = 0;
    const auto leave_waiting = [&](auto make_wait) {
      ++submitted;
      rt.submit([&live, &begun, make_wait]() -> task<> {
        const counted local{live};
        ++begun;
        static_cast<void>(co_await make_wait());
      });
    };
    const auto until_stopped = [](const std::stop_token& stop) {
      block_until([&] { return stop.stop_requested(); });
    };
    leave_waiting(forever);
    leave_waiting([&] { return never.wait(); });
    leave_waiting([&] { return held.lock(); });
    leave_waiting([&] { return none.acquire(); });
    leave_waiting([&] { return empty.receive(); });
    leave_waiting([&] { return full.send(1); });
    leave_waiting([&] { return box.read(); });
    leave_waiting([&] { return box.read(); });
    leave_waiting([&] { return blocking(until_stopped); });
    leave_waiting([&] { return blocking(until_stopped); });
    leave_waiting([&] { return std::move(foreign); });
    leave_waiting([&] { return race(forever(), never.wait()); });
    leave_waiting([] { return with_timeout(1h, when_all(forever(), forever())); });
    leave_waiting([] { return with_scope([](scope& tasks) { return tasks.spawn(forever); }); });
    leave_waiting([] { return shield(sleep_for(10ms)); });
    leave_waiting([&] { return with_priority(priority::background, hog.fork_for_ever()); });
    rt.submit_after(1h, [local = counted{live}] {});
    rt.submit_at_fixed_rate(1h, [local = counted{live}] {});
    block_until([&] { return begun == submitted; });
  }
  CHECK(live == 0);
}

TEST_CASE("runtimes await each other's handles, and each task stays on its own") {
  runtime near{each_worker_count()};
  runtime far{{.workers = 1}};
  const auto thread_name = [] { return std::this_thread::get_id(); };
  const std::thread::id far_thread = far.submit(thread_name).get();
  const auto visit = [&]() -> task<int> {
    int right = 0;
    for (int i = 0; i < 100; ++i) {
      const std::thread::id there = co_await far.submit([&]() -> task<std::thread::id> {
        co_await near.submit(thread_name);
        co_return thread_name();
      });
      right += static_cast<int>(there == far_thread && thread_name() != far_thread);
    }
    co_return right;
  };
  CHECK(near.block_on(visit()) == 100);
}

TEST_CASE("a failure goes to the error handler if, and only if, nobody reads its handle") {
  error_log log;
  handle<> outliving;
  {
    runtime_options options = each_worker_count();
    options.on_error = log.handler();
    runtime rt{options};
    CHECK_THROWS_WITH(rt.submit(fail_with, "read").get(), "read");
    rt.submit(fail_with, "dropped");
    rt.submit(forever);
    outliving = rt.submit(fail_with, "never read");
  }
  CHECK(log.messages() == std::vector<std::string>{"dropped"});
  outliving = {};
  CHECK(log.messages() == std::vector<std::string>{"dropped", "never read"});
}

TEST_CASE("blocking on a runtime from a worker fails at once, and names the call") {
  runtime rt{each_worker_count()};
  const auto on_a_worker = [&](std::function<void()> mistake) { rt.submit(mistake).get(); };
  CHECK_THROWS_WITH(on_a_worker([&] { rt.block_on(yield()); }), mentions("runtime::block_on"));
  CHECK_THROWS_WITH(on_a_worker([&] { rt.submit([] {}).get(); }), mentions("handle::get"));
  CHECK_THROWS_WITH(on_a_worker([] { run(yield()); }), mentions("whorl::run"));
  CHECK_THROWS_AS(on_a_worker([&] { static_cast<void>(rt.await_termination(1s)); }), usage_error);
}

TEST_CASE("a runtime that is destroyed by its own task or blocking call aborts with a message") {
  const bool by_blocking_call = GENERATE(false, true);
  const auto mistake = [&] {
    auto* const rt = new runtime{{.workers = 1}};
    const auto destroy = [rt] { delete rt; };
    by_blocking_call ? rt->block_on(blocking(destroy)) : rt->submit(destroy).get();
  };
  CHECK_THAT(abort_message_of(mistake), mentions("destroyed by one of its own tasks"));
}

TEST_CASE("stats count tasks, queues, I/O and sleeps") {
  hogs hog;
  letterbox box;
  runtime rt{{.workers = 1}};
  auto reader = rt.submit(&letterbox::read, &box);
  block_until([&] { return rt.stats().total.sleeps != 0 && rt.stats().total.io_in_flight == 1; });
  hog.start(rt, &hogs::block, 1);
  rt.submit([] {});
  auto last = rt.submit([] {});
  const runtime_stats busy = rt.stats();
  CHECK(busy.tasks_live == 2);
  CHECK(busy.total.tasks_queued == 2);
  CHECK(busy.workers.at(0).tasks_started == 2);

  hog.end();
  last.get();
  box.post('x');
  reader.get();
  const runtime_stats done = rt.stats();
  CHECK(done.total.tasks_finished == 4);
  CHECK(done.tasks_live + done.total.tasks_queued + done.total.io_in_flight == 0);
}

TEST_CASE("stats count steals") {
  runtime rt{{.workers = 2}};
  std::latch both{2};
  const auto meet = [&]() -> task<> { co_return both.arrive_and_wait(); };
  rt.block_on(when_all(meet(), meet()));
  CHECK(rt.stats().total.steals != 0);
}

}  // namespace
}  // namespace whorl::test
