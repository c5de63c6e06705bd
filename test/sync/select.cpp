#include "sync/support.hpp"

#include <whorl/base/random.hpp>
#include <whorl/sync/barrier.hpp>
#include <whorl/sync/channel.hpp>
#include <whorl/sync/event.hpp>
#include <whorl/sync/mutex.hpp>
#include <whorl/sync/select.hpp>
#include <whorl/sync/semaphore.hpp>

#include <algorithm>
#include <array>

namespace whorl::test {
namespace {

static_assert(!selectable<task<>> && !selectable<barrier::arrive_operation>);

TEST_CASE("select takes the ready branch, and otherwise only if there is none") {
  const channel<int> empty{1};
  const channel<std::string> full{1};
  sync_wait(full.send("first"));
  const auto choose = [&] {
    return sync_wait(select(empty.receive(), full.send("second"), otherwise));
  };
  CHECK(choose().index() == 2);
  CHECK(full.try_receive().value() == "first");
  CHECK(choose().index() == 1);
  sync_wait(empty.send(5));
  CHECK(std::get<0>(choose()) == 5);
  CHECK(full.size() == 1);
}

TEST_CASE("in a select, a closed channel ends a receive and fails a send") {
  const channel<int> closed;
  closed.close();
  CHECK(std::get<0>(sync_wait(select(closed.receive(), otherwise))) == std::nullopt);
  CHECK(code_thrown_by([&] { sync_wait(select(closed.send(1), otherwise)); }) ==
        std::errc::broken_pipe);
}

TEST_CASE("a select's earliest timer wins when nothing comes, and it does not talk to itself") {
  const channel<int> quiet;
  const auto choose = [&]() -> task<> {
    const clock::time_point start = clock::now();
    const auto first =
        co_await select(sleep_for(1h), quiet.receive(), quiet.send(1), sleep_for(2s));
    const auto second = co_await select(sleep_for(1h), sleep_until(start));
    CHECK((first.index() == 3 && second.index() == 1));
    CHECK(clock::now() - start == 2s);
  };
  in_virtual_time(choose());
  CHECK_FALSE(quiet.try_receive());
  CHECK_FALSE(quiet.try_send(1));
}

TEST_CASE("a branch that is switched off is never taken") {
  const channel<int> ready{1};
  sync_wait(ready.send(1));
  CHECK(sync_wait(select(only_if(false, ready.receive()), otherwise)).index() == 1);
  CHECK(sync_wait(select(only_if(true, ready.receive()), otherwise)).index() == 0);
  CHECK_THROWS_AS(select(only_if(false, ready.receive())), usage_error);
}

TEST_CASE("ready branches are chosen evenly, and the same way for the same seed") {
  std::array<event, 4> events;
  for (const int ready : {0, 2, 3}) {
    events[ready].set();
  }
  const auto choices = [&](std::array<int, 4> order) {
    detail::seed_random(1);
    std::vector<std::size_t> chosen(3000);
    std::ranges::generate(chosen, [&] {
      return sync_wait(select(events[order[0]].wait(), events[order[1]].wait(),
                              events[order[2]].wait(), events[order[3]].wait()))
          .index();
    });
    return chosen;
  };
  const std::vector<std::size_t> chosen = choices({0, 1, 2, 3});
  for (const std::size_t ready : {0, 2, 3}) {
    CHECK(std::abs(std::ranges::count(chosen, ready) - 1000) < 100);
  }
  CHECK(choices({3, 1, 0, 2}) == chosen);
}

TEST_CASE("selects that send and receive at once move each value exactly once") {
  const schedule plan = each_schedule();
  const int each = plan.rounds(120);
  using parcel = std::unique_ptr<int>;
  constexpr int tasks = 6;
  const channel<parcel> left{GENERATE(0, 1)};
  const channel<parcel> right{0};
  std::vector<std::atomic<int>> seen(std::size_t{tasks} * each);
  std::atomic<int> faults{0};
  run(plan, when_all(tasks, [&](std::size_t id) -> task<> {
        chaos random{id};
        // Half the tasks name the channels in the opposite order, which must not deadlock.
        const channel<parcel>& one = id % 2 == 0 ? left : right;
        const channel<parcel>& other = id % 2 == 0 ? right : left;
        for (int i = 0; i < each; ++i) {
          parcel value = std::make_unique<int>(static_cast<int>(id) * each + i);
          const std::chrono::microseconds patience{random.below(100)};
          auto chosen =
              co_await random.harass(select(one.receive(), other.receive(), one.send(moved(value)),
                                            other.send(moved(value)), sleep_for(patience)));
          const std::size_t index = chosen ? chosen->index() : 4;
          faults += static_cast<int>((index == 2 || index == 3) == (value != nullptr));
          if (value != nullptr) {
            ++seen[*value];
          }
          if (index < 2) {
            ++seen[**(index == 0 ? std::get<0>(*chosen) : std::get<1>(*chosen))];
          }
        }
      }));
  if (result<parcel> buffered = left.try_receive()) {
    ++seen[**buffered];
  }
  CHECK(faults == 0);
  CHECK(std::count(seen.begin(), seen.end(), 1) == std::ssize(seen));
}

TEST_CASE("a select over locks takes only the one that it gives") {
  const schedule plan = each_schedule();
  mutex lock;
  semaphore permit{1};
  std::array<int, 2> guarded{};
  std::atomic<int> entered{0};
  run(plan, when_all(8, [&](std::size_t seed) -> task<> {
        chaos random{seed};
        for (int i = 0; i < plan.rounds(200); ++i) {
          const auto held =
              co_await random.harass(select(lock.lock(), only_if(seed != 0, permit.acquire())));
          if (held) {
            const int before = guarded[held->index()];
            co_await random.dawdle();
            guarded[held->index()] = before + 1;
            ++entered;
          }
        }
      }));
  CHECK(guarded[0] + guarded[1] == entered);
  CHECK(lock.try_lock());
  CHECK(permit.available() == 1);
}

}  // namespace
}  // namespace whorl::test
