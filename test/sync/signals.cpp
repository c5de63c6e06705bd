// The primitives that only say "go on": event, latch, wait_group, barrier, condition_variable.

#include "sync/support.hpp"

#include <whorl/sync/barrier.hpp>
#include <whorl/sync/channel.hpp>
#include <whorl/sync/condition_variable.hpp>
#include <whorl/sync/event.hpp>
#include <whorl/sync/latch.hpp>
#include <whorl/sync/semaphore.hpp>
#include <whorl/sync/wait_group.hpp>

#include <algorithm>

namespace whorl::test {
namespace {

TEST_CASE("setting an event wakes all who wait, even if it is reset at once") {
  event flag;
  int woken = 0;
  run(one_worker(), with_scope([&](scope& tasks) -> task<> {
        for (int i = 0; i < 3; ++i) {
          tasks.spawn([&]() -> task<> {
            co_await flag.wait();
            ++woken;
          });
        }
        co_await settle();
        woken *= 10;
        flag.set();
        flag.reset();
      }));
  CHECK(woken == 3);
  CHECK_FALSE(flag.is_set());
  CHECK(run(as_result(with_timeout(1ms, flag.wait()))).error() == std::errc::timed_out);
}

TEST_CASE("destroying an event that has waiters aborts with a message") {
  CHECK(mentions(abort_message_of([] {
                   auto flag = std::make_unique<event>();
                   run(one_worker(), with_scope([&](scope& tasks) -> task<> {
                         tasks.spawn([&] { return to_task(flag->wait()); });
                         co_await settle();
                         flag.reset();
                       }));
                 }),
                 "destroyed what a task is waiting on: an event"));
}

/// `wake` runs in a child, and the parent destroys what it waited on as soon as it is through.
/// Under a sanitizer, a waker that lingers is an error.
template <class Primitive>
task<> destroy_when_woken(std::unique_ptr<Primitive> primitive, auto wait, auto wake) {
  co_await with_scope([&](scope& tasks) -> task<> {
    tasks.spawn(std::move(wake), primitive.get());
    static_cast<void>(co_await wait(*primitive));
    primitive.reset();
  });
}

TEST_CASE("a woken task may destroy what it waited on at once") {
  const schedule plan = each_schedule();
  const int wanted = plan.rounds(600);
  std::atomic<int> rounds{0};
  run(plan, when_all(wanted, [&](std::size_t) -> task<> {
        co_await destroy_when_woken(
            std::make_unique<event>(), [](event& it) { return it.wait(); },
            [](event* it) { it->set(); });
        co_await destroy_when_woken(
            std::make_unique<latch>(1), [](latch& it) { return it.wait(); },
            [](latch* it) { it->count_down(); });
        co_await destroy_when_woken(
            std::make_unique<barrier>(2), [](barrier& it) { return it.arrive_and_wait(); },
            [](barrier* it) { return to_task(it->arrive_and_wait()); });
        co_await destroy_when_woken(
            std::make_unique<channel<int>>(0), [](channel<int>& it) { return it.receive(); },
            [](channel<int>* it) { return to_task(it->send(1)); });
        auto lock = std::make_unique<mutex>();
        auto unlock = [held = lock->try_lock()](mutex*) mutable { held.reset(); };
        task<> contended = destroy_when_woken(
            std::move(lock), [](mutex& it) { return it.lock(); }, std::move(unlock));
        co_await contended;
        ++rounds;
      }));
  CHECK(rounds == wanted);
}

TEST_CASE("a latch lets nobody through early, whatever interrupts the waiters") {
  latch gate{200};
  std::atomic<int> counted_down{0};
  std::atomic<int> early{0};
  run(each_schedule(), when_all(6, [&](std::size_t seed) -> task<> {
        chaos random{seed};
        for (int i = 0; seed < 2 && i < 100; ++i) {
          co_await random.dawdle();
          ++counted_down;
          gate.count_down();
        }
        for (bool through = false; !through;) {
          through = (co_await random.harass(gate.wait())).has_value();
        }
        early += static_cast<int>(counted_down != 200);
      }));
  CHECK(early == 0);
  CHECK(gate.is_open());
  CHECK_THROWS_WITH(gate.count_down(), "whorl: counted a latch down below zero");
}

TEST_CASE("a wait_group counts tickets however their tasks end, and can be used again") {
  const schedule plan = each_schedule();
  wait_group work;
  std::atomic<int> live{0};
  int unfinished = 0;
  run(plan, with_scope([&](scope& tasks) -> task<> {
        for (int round = 0; round < plan.rounds(100); ++round) {
          for (int i = 0; i < 4; ++i) {
            ++live;
            tasks
                .spawn([&, ticket = work.enter()]() mutable -> task<> {
                  const wait_group::ticket mine = std::move(ticket);
                  static_cast<void>(co_await attempt(forever()));
                  --live;
                })
                .cancel();
          }
          chaos random{static_cast<std::size_t>(round)};
          for (bool through = false; !through;) {
            through = (co_await random.harass(work.wait())).has_value();
          }
          unfinished += live;
        }
      }));
  CHECK(unfinished == 0);
  work.add(2);
  CHECK_THROWS_AS(work.done(3), usage_error);
  CHECK_THROWS_AS(work.add(unbounded), usage_error);
  CHECK(work.pending() == 2);
}

TEST_CASE("a barrier keeps parties in step, with one leader a round, though arrivals are undone") {
  const schedule plan = each_schedule();
  const int rounds = plan.rounds(100);
  constexpr int parties = 4;
  barrier meeting{parties};
  std::vector<std::atomic<int>> arrived(rounds);
  std::vector<std::atomic<int>> leaders(rounds);
  std::atomic<int> early{0};
  run(plan, when_all(parties, [&](std::size_t seed) -> task<> {
        chaos random{seed};
        for (int round = 0; round < rounds; ++round) {
          ++arrived[round];
          std::optional<bool> leads;
          while (!leads) {
            leads = co_await random.harass(meeting.arrive_and_wait());
          }
          leaders[round] += static_cast<int>(*leads);
          early += static_cast<int>(arrived[round] != parties);
        }
      }));
  CHECK(early == 0);
  CHECK(std::count(leaders.begin(), leaders.end(), 1) == rounds);
}

TEST_CASE("a party that drops out of a barrier is no longer waited for") {
  barrier meeting{2};
  const bool led_both = run(one_worker(), with_scope([&](scope& tasks) -> task<bool> {
                              tasks.spawn([&] { meeting.arrive_and_drop(); });
                              const bool first = co_await meeting.arrive_and_wait();
                              const bool second = co_await meeting.arrive_and_wait();
                              co_return first&& second;
                            }));
  CHECK(led_both);
  meeting.arrive_and_drop();
  CHECK_THROWS_AS(meeting.arrive_and_drop(), usage_error);
  CHECK_THROWS_AS(barrier{0}, usage_error);
}

TEST_CASE("notify_one wakes the longest waiter that is not cancelled, and notify_all the rest") {
  mutex lock;
  condition_variable changed;
  std::vector<int> woken;
  run(one_worker(), with_scope([&](scope& tasks) -> task<> {
        std::vector<handle<>> waiters;
        waiters.reserve(4);
        for (int id = 0; id < 4; ++id) {
          waiters.push_back(tasks.spawn([&, id]() -> task<> {
            mutex::guard held = co_await lock.lock();
            co_await changed.wait(held);
            woken.push_back(id);
          }));
        }
        co_await settle();
        waiters[0].cancel();
        changed.notify_one();
        co_await settle();
        woken.push_back(-1);
        changed.notify_all();
      }));
  CHECK(woken == std::vector{1, -1, 2, 3});
  mutex::guard empty;
  CHECK_THROWS_AS(run(changed.wait(empty)), usage_error);
}

TEST_CASE("an interrupted condition wait holds its mutex again, and swallows no notification") {
  const schedule plan = each_schedule();
  mutex lock;
  condition_variable changed;
  condition_variable emptied;
  int stock = 0;
  std::atomic<int> unlocked{0};
  run(plan, when_all(5, [&](std::size_t seed) -> task<> {
        chaos random{seed};
        const auto has_stock = [&] { return stock > 0; };
        const auto has_none = [&] { return stock == 0; };
        for (int left = (seed == 0 ? 4 : 1) * plan.rounds(100); left != 0;) {
          mutex::guard held = co_await lock.lock();
          if (seed == 0) {
            co_await emptied.wait(held, has_none);
            ++stock;
            --left;
            changed.notify_one();
            continue;
          }
          const auto met = co_await random.harass(changed.wait(held, has_stock));
          unlocked += static_cast<int>(!held.owns_lock());
          if (met) {
            --stock;
            --left;
            emptied.notify_one();
          }
        }
      }));
  CHECK(unlocked == 0);
  CHECK(stock == 0);
}

}  // namespace
}  // namespace whorl::test
