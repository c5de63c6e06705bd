#include "sched/hogs.hpp"
#include "sched/limited_runtime.hpp"
#include "support/open_descriptors.hpp"

#include <atomic>
#include <functional>
#include <thread>

namespace whorl::test {
namespace {

void await_retirement(const runtime& rt) {
  block_until([&] { return rt.stats().spare_threads == 0; });
  block_until([] { return threads_named("whorl-spare").empty(); });
}

task<> nap() {
  co_await sleep_for(1ms);
}

/// Gives a task that has begun, and that awaits `go` and then `sequel()`.
handle<> start_waiting(runtime& rt, event& go, std::function<task<>()> sequel = nap) {
  std::atomic<bool> has_begun{false};
  handle<> waiting = rt.submit([&, sequel = std::move(sequel)]() -> task<> {
    has_begun = true;
    co_await go.wait();
    co_await sequel();
  });
  block_until([&] { return has_begun.load(); });
  return waiting;
}

TEST_CASE("blocked workers get spares up to the cap, and no task is lost beyond it") {
  hogs hog;
  runtime rt{{.workers = 2, .max_spares = 5}};
  hog.start(rt, &hogs::block, 7);
  auto beyond = rt.submit([] { return 1; });
  std::this_thread::sleep_for(30ms);
  CHECK(rt.stats().spare_threads == 5);
  CHECK_FALSE(beyond.is_ready());
  hog.end();
  CHECK(beyond.get() == 1);
}

TEST_CASE("every blocked thread is made up for in the end, even while others get on") {
  hogs hog;
  runtime rt{{.workers = 4}};
  hog.start(rt, &hogs::await_what_is_ready, 16);
  for (std::size_t blocked = 1; blocked <= 7; ++blocked) {
    hog.start(rt, &hogs::block, 1);
    block_until([&] { return rt.stats().spare_threads >= blocked; });
  }
  CHECK(rt.stats().tasks_live == 16 + 7);
  hog.end();
}

TEST_CASE("a lone worker gets no spare, so its tasks never run in parallel") {
  hogs hog;
  runtime rt{{.workers = 1}};
  auto sleeper = rt.submit([] { return sleep_for(5ms); });
  hog.start(rt, GENERATE(&hogs::block, &hogs::spin), 1);
  auto next = rt.submit([] {});
  std::this_thread::sleep_for(40ms);
  CHECK(rt.stats().spare_threads == 0);
  CHECK_FALSE(next.is_ready());
  hog.end();
  sleeper.get();
}

TEST_CASE("long computations that timers start do not become a thread each") {
  hogs hog;
  runtime rt{{.workers = 2}};
  for (int i = 0; i < 100; ++i) {
    rt.submit([&]() -> task<> {
      co_await sleep_for(20ms);
      co_await hog.spin();
    });
  }
  block_until([&] { return hog.started() >= 2; });
  std::this_thread::sleep_for(100ms);
  CHECK(hog.started() <= 3);
  hog.end();
}

TEST_CASE("wake-ups are served even if a spare has joined the spinning workers") {
  hogs earlier;
  hogs blocker;
  hogs spinners;
  event first;
  event second;
  runtime rt = with_one_stand_in({.workers = 2});
  const bool that_spare_served_wake_ups_before = GENERATE(false, true);
  if (that_spare_served_wake_ups_before) {
    handle<> woken = start_waiting(rt, first);
    earlier.start(rt, &hogs::spin, 2);
    first.set();
    woken.get();
    earlier.end();
    await_retirement(rt);
  }

  handle<> woken = start_waiting(rt, second);
  blocker.start(rt, &hogs::block, 1);
  spinners.start(rt, &hogs::spin, 2);
  blocker.end();
  spinners.start(rt, &hogs::spin, 1);
  second.set();
  woken.get();
  CHECK(spinners.started() == 3);
  spinners.end();
}

TEST_CASE("wake-ups are served even if a spare learns late that it was dismissed") {
  hogs blocker;
  hogs spinners;
  event go;
  runtime rt = with_one_stand_in({.workers = 2});
  handle<> woken = start_waiting(rt, go);
  spinners.start(rt, &hogs::spin, 1);
  rt.submit([&]() -> task<> {
    co_await blocker.block();
    co_await spinners.spin();
  });
  block_until([&] { return blocker.started() == 1; });
  rt.block_on(yield());
  std::this_thread::sleep_for(10ms);

  // The spare is asleep, and will wake up to a third spinner.
  delay_threads_named("whorl-spare");
  blocker.end();
  block_until([&] { return spinners.started() == 2; });
  rt.submit(&hogs::spin, &spinners);
  go.set();
  CHECK_NOTHROW(woken.get());
  spinners.end();
}

TEST_CASE("wake-ups are served even if a long task has taken up the spare for them") {
  hogs spinners;
  event go;
  event compute;
  runtime rt{{.workers = 2}};
  handle<> woken = start_waiting(rt, go);
  start_waiting(rt, compute, [&] { return spinners.spin(); });
  spinners.start(rt, &hogs::spin, 2);
  compute.set();
  block_until([&] { return spinners.started() == 3; });
  go.set();
  CHECK_NOTHROW(woken.get());
  spinners.end();
}

TEST_CASE("spares retire, and the timers and I/O that tasks left on them go on") {
  hogs first;
  hogs second;
  letterbox box;
  letterbox silent;
  runtime rt{{.workers = 2, .backend = GENERATE(backend::automatic, backend::epoll)}};
  first.start(rt, &hogs::block, 2);
  auto sleeper = rt.submit([] { return sleep_for(400ms); });
  auto cancelled_sleeper = rt.submit(forever);
  auto reader = rt.submit(&letterbox::read, &box);
  auto cancelled_reader = rt.submit(&letterbox::read, &silent);
  const auto both_reads_are_in_flight = [&] { return rt.stats().total.io_in_flight == 2; };
  block_until(both_reads_are_in_flight);
  CHECK(rt.stats().spare_threads != 0);
  first.end();
  await_retirement(rt);

  block_until(both_reads_are_in_flight);
  box.post('x');
  CHECK(reader.get() == 'x');
  sleeper.get();
  cancelled_reader.cancel();
  cancelled_sleeper.cancel();
  CHECK(code_thrown_by([&] { cancelled_reader.get(); }) == std::errc::operation_canceled);
  CHECK(code_thrown_by([&] { cancelled_sleeper.get(); }) == std::errc::operation_canceled);

  // The same spares come back, on new threads.
  second.start(rt, &hogs::block, 2);
  reader = rt.submit(&letterbox::read, &box);
  rt.block_on(sleep_for(1ms));
  box.post('y');
  CHECK(reader.get() == 'y');
  second.end();
}

TEST_CASE("spares that have retired hold no descriptors") {
  runtime rt{{.workers = 2}};
  const std::ptrdiff_t before = open_descriptors();
  for (int round = 0; round < 2; ++round) {
    hogs hog;
    hog.start(rt, &hogs::block, 10);
    CHECK(open_descriptors() > before);
    hog.end();
    await_retirement(rt);
    block_until([&] { return open_descriptors() <= before; });
  }
}

TEST_CASE("spares retire while the runtime is busy, and pass on the work that they have") {
  hogs blockers;
  hogs computations;
  runtime rt{{.workers = 2}};
  blockers.start(rt, &hogs::block, 2);
  computations.start(rt, &hogs::fork_for_ever, 4);
  blockers.end();
  await_retirement(rt);
  CHECK(rt.stats().tasks_live == 4);
  computations.end();
  rt.shutdown();
  CHECK(rt.await_termination(50s));
}

TEST_CASE("a spare that cannot start is reported once, and started when that is possible") {
  hogs hog;
  error_log log;
  runtime rt{{.workers = 2, .on_error = log.handler()}};
  handle<int> waiting;
  {
    const thread_famine famine;
    hog.start(rt, &hogs::block, 2);
    waiting = rt.submit([] { return 1; });
    block_until([&] { return !log.messages().empty(); });
  }
  CHECK(waiting.get() == 1);
  REQUIRE(log.messages().size() == 1);
  CHECK_THAT(log.messages()[0], mentions("start a whorl-spare thread"));
  hog.end();
}

}  // namespace
}  // namespace whorl::test
