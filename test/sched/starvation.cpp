// One task cannot starve the rest. A failure here is a hang, which the watchdog reports.

#include "sched/hogs.hpp"
#include "sched/limited_runtime.hpp"

#include <atomic>

namespace whorl::test {
namespace {

/// A timer, I/O, a timeout and a computation, none of which could start before the hogs had.
void check_that_new_work_goes_on(runtime& rt) {
  letterbox box;
  auto reader = rt.submit(&letterbox::read, &box);
  rt.block_on(sleep_for(1ms));
  box.post('x');
  CHECK(reader.get() == 'x');
  CHECK(code_thrown_by([&] { rt.block_on(with_timeout(1ms, forever())); }) == std::errc::timed_out);
  CHECK(rt.block_on(count_leaves(10)) == 1024);
}

/// Leaves a timer, a read, a queued task and forks on its worker, and then hogs that.
task<> hog_ahead_of_work(hogs& hog, hogs::manner how, letterbox& box, std::atomic<int>& done) {
  const auto count = [&done](auto step) -> task<> {
    co_await std::move(step);
    ++done;
  };
  co_await with_scope([&](scope& children) -> task<> {
    children.spawn([&] { ++done; });
    co_await when_all(count(sleep_for(5ms)), count(box.read()),
                      when_all(when_all((hog.*how)(), count(yield())), count(count_leaves(4))));
  });
}

TEST_CASE("ready awaits, ping-pong and fork-join on every worker hold up nothing else") {
  hogs hog;
  const runtime_options options = each_worker_count();
  runtime rt{options};
  hog.start(rt, GENERATE(&hogs::await_what_is_ready, &hogs::play_ping_pong, &hogs::fork_for_ever),
            options.workers);
  check_that_new_work_goes_on(rt);
  hog.end();
}

TEST_CASE("a fork starts even if its elder siblings never end") {
  const runtime_options options = each_worker_count();
  const bool siblings_fork = GENERATE(false, true);
  std::atomic<bool> has_started{false};
  run(options, when_all(options.workers + 3, [&](std::size_t index) -> task<> {
        if (index == options.workers + 2) {
          has_started = true;
        }
        while (!has_started) {
          co_await checkpoint();
          co_await count_leaves(siblings_fork ? 8 : 0);
        }
      }));
  CHECK(has_started);
}

TEST_CASE("undeclared blocking calls on every worker hold up nothing else") {
  hogs hog;
  const runtime_options options = several_workers_on_each_backend();
  runtime rt{options};
  hog.start(rt, GENERATE(&hogs::block, &hogs::block_in_short_calls), options.workers);
  check_that_new_work_goes_on(rt);
  hog.end();
}

TEST_CASE("the timers, I/O, queued tasks and forks behind a spinning or blocked task go on") {
  hogs hog;
  letterbox box;
  std::atomic<int> done{0};
  const runtime_options options = several_workers_on_each_backend();
  runtime rt{options};
  // With these, the other workers never run dry.
  hog.start(rt, &hogs::await_what_is_ready, GENERATE(0U, 2U) * options.workers);
  const std::size_t others = hog.started();

  auto hogging = rt.submit(hog_ahead_of_work, std::ref(hog), GENERATE(&hogs::spin, &hogs::block),
                           std::ref(box), std::ref(done));
  block_until([&] { return hog.started() > others; });
  box.post('x');
  block_until([&] { return done == 5; });
  CHECK_FALSE(hogging.is_ready());
  hog.end();
  hogging.get();
}

TEST_CASE("with spinning tasks on every worker, one spare serves timers and I/O") {
  hogs hog;
  letterbox box;
  const runtime_options options = several_workers_on_each_backend();
  runtime rt{options};
  auto served = rt.submit([&]() -> task<char> {
    co_await box.read();
    for (int i = 0; i < 5; ++i) {
      co_await sleep_for(1ms);
    }
    co_return co_await box.read();
  });
  block_until([&] { return rt.stats().total.io_in_flight == 1; });
  hog.spin_on_every_regular(rt, options.workers);
  for (int i = 0; i < 1000; ++i) {
    rt.submit(&hogs::spin, &hog);
  }

  box.post('a');
  box.post('b');
  CHECK(served.get() == 'b');
  CHECK(hog.started() == options.workers);
  CHECK(rt.stats().spare_threads >= 1);
  hog.end();
}

TEST_CASE("a task that is queued behind the spinning tasks that it has spawned goes on") {
  hogs hog;
  const runtime_options options = several_workers_on_each_backend();
  const auto spawn_and_go_on = [&](scope& children) -> task<> {
    for (int i = 0; i < 1000; ++i) {
      children.spawn(&hogs::spin, &hog);
    }
    co_await yield();
    while (hog.started() < options.workers) {
      co_await sleep_for(1ms);
    }
    hog.end();
  };
  // Spinners cannot be counted here: each wait for a page while they are spawned may bring a spare.
  CHECK_NOTHROW(with_one_stand_in(options).block_on(with_scope(spawn_and_go_on)));
}

TEST_CASE("on one worker, tasks reach their first wait in order, even after a delay") {
  std::vector<int> order;
  run({.workers = 1}, with_scope([&](scope& children) -> task<> {
        for (int id = 0; id < 3; ++id) {
          children.spawn([&order, id]() -> task<> {
            std::this_thread::sleep_for(id == 0 ? 20ms : 0ms);
            co_await checkpoint();
            order.push_back(id);
          });
        }
        co_return;
      }));
  CHECK(order == std::vector{0, 1, 2});
}

TEST_CASE("long tasks that yield now and then all get their turn") {
  constexpr int count = 6;
  std::atomic<int> started{0};
  const auto compute = [&]() -> task<> {
    for (++started; started < count;) {
      for (const clock::time_point until = clock::now() + 25ms; clock::now() < until;) {
      }
      co_await yield();
    }
  };
  run({.workers = 2}, with_scope([&](scope& children) -> task<> {
        for (int i = 0; i < count; ++i) {
          children.spawn(compute);
        }
        co_return;
      }));
  CHECK(started == count);
}

TEST_CASE("a timeout reaches a computation that only checks in, even on a lone worker") {
  const auto compute = []() -> task<> {
    for (;;) {
      co_await checkpoint();
    }
  };
  runtime rt{each_worker_count()};
  CHECK(code_thrown_by([&] { rt.block_on(with_timeout(2ms, compute())); }) == std::errc::timed_out);
}

}  // namespace
}  // namespace whorl::test
