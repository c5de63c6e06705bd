#include "sync/support.hpp"

#include <whorl/sync/mutex.hpp>

#include <thread>

namespace whorl::test {
namespace {

task<> lock_and_note(mutex& lock, std::vector<int>& order, int id) {
  const mutex::guard held = co_await lock.lock();
  order.push_back(id);
  co_await yield();
}

TEST_CASE("waiters get a mutex in the order in which they came, without those cancelled") {
  mutex lock;
  std::vector<int> order;
  run(one_worker(), with_scope([&](scope& tasks) -> task<> {
        mutex::guard held = co_await lock.lock();
        std::vector<handle<>> waiters;
        waiters.reserve(5);
        for (int id = 0; id < 5; ++id) {
          waiters.push_back(tasks.spawn(lock_and_note, std::ref(lock), std::ref(order), id));
        }
        co_await settle();
        waiters[2].cancel();
        held.release();
        // The first waiter is cancelled on its way to a mutex that has been taken again.
        held = lock.try_lock().value();
        waiters[0].cancel();
        co_await settle();
      }));
  CHECK(order == std::vector{1, 3, 4});
}

TEST_CASE("try_lock fails only while a guard holds the mutex") {
  mutex lock;
  mutex::guard first = lock.try_lock().value();
  mutex::guard second = std::move(first);
  CHECK_FALSE(lock.try_lock());
  second.release();
  CHECK_FALSE(second.owns_lock());
  CHECK(lock.try_lock());
}

TEST_CASE("tasks that relock a mutex at once do not starve a waiter") {
  mutex lock;
  int served = 0;
  run(each_schedule(), when_all(4, [&](std::size_t id) -> task<> {
        for (;;) {
          const mutex::guard held = co_await lock.lock();
          served += static_cast<int>(id == 3);
          if (served == 100) {
            co_return;
          }
          co_await yield();
        }
      }));
  CHECK(served == 100);
}

TEST_CASE("a mutex excludes, and is never lost, under cancellation and timeouts") {
  const schedule plan = each_schedule();
  const int each = plan.rounds(300);
  mutex lock;
  int guarded = 0;
  std::atomic<int> entered{0};
  run(plan, when_all(12, [&](std::size_t seed) -> task<> {
        chaos random{seed};
        for (int i = 0; i < each; ++i) {
          const std::optional<mutex::guard> held = co_await random.harass(lock.lock());
          if (held) {
            const int before = guarded;
            co_await random.dawdle();
            guarded = before + 1;
            ++entered;
          }
        }
      }));
  CHECK(guarded == entered);
  CHECK(entered > 0);
  CHECK(entered < 12 * each);
  CHECK(lock.try_lock());
}

TEST_CASE("a mutex excludes tasks that take it in long bursts on changing workers") {
  mutex lock;
  int counter = 0;
  run(each_worker_count(), when_all(4, [&](std::size_t) -> task<> {
        for (int i = 1; i <= 30'000; ++i) {
          if (i % 10'000 == 0) {
            co_await sleep_for(100us);
          }
          const mutex::guard held = co_await lock.lock();
          ++counter;
        }
      }));
  CHECK(counter == 120'000);
}

TEST_CASE("plain threads and tasks share a mutex") {
  mutex lock;
  int counter = 0;
  std::jthread plain{[&] {
    for (int i = 0; i < 2000; ++i) {
      const mutex::guard held = sync_wait(lock.lock());
      ++counter;
    }
  }};
  run(each_worker_count(), when_all(2, [&](std::size_t) -> task<> {
        for (int i = 0; i < 2000; ++i) {
          const mutex::guard held = co_await lock.lock();
          ++counter;
          co_await yield();
        }
      }));
  plain.join();
  CHECK(counter == 6000);
}

TEST_CASE("destroying a mutex that is held or awaited aborts with a message") {
  const auto destroy_held = [](int waiters) {
    auto lock = std::make_unique<mutex>();
    const mutex::guard held = lock->try_lock().value();
    std::vector<int> order;
    run(one_worker(), with_scope([&](scope& tasks) -> task<> {
          for (int id = 0; id < waiters; ++id) {
            tasks.spawn(lock_and_note, std::ref(*lock), std::ref(order), id);
          }
          co_await settle();
          lock.reset();
        }));
  };
  CHECK(mentions(abort_message_of([&] { destroy_held(0); }), "a mutex that a guard still holds"));
  CHECK(mentions(abort_message_of([&] { destroy_held(1); }), "a task is waiting on: a mutex"));
}

}  // namespace
}  // namespace whorl::test
