#include "sync/support.hpp"

#include <whorl/sync/semaphore.hpp>
#include <whorl/sync/shared_mutex.hpp>

namespace whorl::test {
namespace {

TEST_CASE("small requests wait behind a large one, and go ahead when it is cancelled") {
  semaphore permits{3};
  int served = 0;
  std::vector<int> history;
  run(one_worker(), with_scope([&](scope& tasks) -> task<> {
        const semaphore::guard held = co_await permits.acquire();
        const auto ask = [&](int count) -> task<> {
          const semaphore::guard got = co_await permits.acquire(count);
          served += count;
        };
        const handle<> large = tasks.spawn(ask, 3);
        tasks.spawn(ask, 1);
        tasks.spawn(ask, 1);
        co_await settle();
        history = {served, static_cast<int>(permits.try_acquire().has_value())};
        large.cancel();
        co_await settle();
        history.push_back(served);
      }));
  CHECK(history == std::vector{0, 0, 2});
  CHECK(permits.available() == 3);
}

TEST_CASE("asking for more permits than exist is an error, not a wait") {
  semaphore permits{2};
  CHECK_THROWS_WITH(permits.acquire(3),
                    "whorl: asked for 3 permits of a semaphore that has only 2");
  CHECK_THROWS_AS(permits.try_acquire(3), usage_error);
  CHECK_THROWS_AS(permits.acquire(-1), usage_error);
  CHECK_THROWS_AS(semaphore{-1}, usage_error);
}

TEST_CASE("a guard gives its permits back once, wherever it is moved") {
  semaphore permits{5};
  semaphore::guard kept = sync_wait(permits.acquire(2));
  kept = permits.try_acquire(3).value();
  CHECK(kept.count() == 3);
  CHECK(permits.available() == 2);
  kept.release();
  kept.release();
  CHECK(permits.available() == 5);
}

TEST_CASE("destroying a semaphore whose permits are out aborts with a message") {
  CHECK(mentions(abort_message_of([] { const auto outlives = semaphore{1}.try_acquire(); }),
                 "a semaphore that a guard still holds"));
}

TEST_CASE("permits are neither lost nor overdrawn under cancellation and timeouts") {
  const schedule plan = each_schedule();
  constexpr std::size_t total = 5;
  semaphore permits{total};
  std::atomic<std::size_t> in_use{0};
  std::atomic<int> overdrawn{0};
  run(plan, when_all(12, [&](std::size_t seed) -> task<> {
        chaos random{seed};
        for (int i = 0; i < plan.rounds(250); ++i) {
          const std::size_t count = random.below(total + 1);
          const auto held = co_await random.harass(permits.acquire(count));
          if (held) {
            overdrawn += static_cast<int>((in_use += count) > total);
            co_await random.dawdle();
            in_use -= count;
          }
        }
      }));
  CHECK(overdrawn == 0);
  CHECK(permits.available() == total);
}

TEST_CASE("readers share a shared_mutex, and a writer has it alone") {
  shared_mutex lock;
  auto first = lock.try_lock_shared();
  auto second = lock.try_lock_shared();
  CHECK((first && second));
  CHECK_FALSE(lock.try_lock());
  first.reset();
  second.reset();
  const auto writer = lock.try_lock();
  CHECK(writer);
  CHECK_FALSE(lock.try_lock_shared());
}

TEST_CASE("a shared_mutex's waiters keep their order, and each loses at most one race") {
  shared_mutex lock;
  std::string order;
  std::vector<bool> let_in;
  run(one_worker(), with_scope([&](scope& tasks) -> task<> {
        const auto ask = [&](char name) -> task<> {
          auto request = name < 'a' ? lock.lock() : lock.lock_shared();
          const shared_mutex::guard held = co_await std::move(request);
          order += name;
          co_await yield();
        };
        shared_mutex::guard held = co_await lock.lock_shared();
        const handle<> cancelled_on_its_way = tasks.spawn(ask, 'X');
        for (const char name : {'A', 'r', 'r', 'B', 's'}) {
          tasks.spawn(ask, name);
        }
        co_await settle();
        let_in.push_back(lock.try_lock_shared().has_value());
        held.release();
        held = lock.try_lock().value();
        cancelled_on_its_way.cancel();
        co_await settle();
        // The next writer too is overtaken, and after that nobody passes it.
        held.release();
        held = lock.try_lock_shared().value();
        co_await settle();
        let_in.push_back(lock.try_lock_shared().has_value());
        held.release();
        let_in.push_back(lock.try_lock().has_value());
      }));
  CHECK(let_in == std::vector{false, false, false});
  CHECK(order == "ArrBs");
}

TEST_CASE("overlapping readers neither starve a writer nor see it at work") {
  const schedule plan = each_schedule();
  shared_mutex lock;
  int written = 0;
  std::atomic<int> torn{0};
  run(plan, when_all(8, [&](std::size_t seed) -> task<> {
        chaos random{seed};
        for (int seen = 0; seen < plan.rounds(200);) {
          const bool writes = seed < 2;
          auto request = writes ? lock.lock() : lock.lock_shared();
          const auto held = co_await random.harass(std::move(request));
          if (held) {
            seen = written;
            co_await yield();
            torn += static_cast<int>(seen != written);
            if (writes) {
              ++written;
            }
          }
        }
      }));
  CHECK(torn == 0);
  CHECK(lock.try_lock());
}

}  // namespace
}  // namespace whorl::test
