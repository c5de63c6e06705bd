#include "sync/support.hpp"

#include <whorl/sync/queued_operation.hpp>
#include <whorl/sync/select.hpp>

#include <thread>

namespace whorl::test {
namespace {

/// A user's own primitive: a level that tasks wait to see reached, in the order in which they came.
class gauge {
  class reach_operation final : public queued_operation<int> {
   public:
    reach_operation(gauge& owner, int wanted)
        : queued_operation{owner.waiters_}, owner_{&owner}, level_{wanted} {}

   private:
    [[nodiscard]] bool is_ready() const noexcept override { return owner_->level_ >= level_; }
    void complete() noexcept override { level_ = owner_->level_; }
    outcome<int> finish() override { return level_; }

    gauge* owner_;
    int level_;
  };

 public:
  reach_operation reach(int wanted) { return {*this, wanted}; }

  void raise() {
    wait_lock::guard held{lock_};
    ++level_;
    waiters_.serve(held);
  }

 private:
  wait_lock lock_;
  int level_ = 0;
  wait_queue waiters_{lock_, "a gauge"};
};

TEST_CASE("a user's own primitive can be awaited, timed out and selected") {
  gauge water;
  CHECK(water.reach(1).describe() == "a gauge");
  CHECK(run(as_result(with_timeout(1ms, water.reach(9)))).error() == std::errc::timed_out);
  const auto chosen = run(one_worker(), with_scope([&](scope& tasks) {
                            tasks.spawn([&] { water.raise(); });
                            tasks.spawn([&] { water.raise(); });
                            return select(sleep_for(1h), water.reach(2));
                          }));
  CHECK(std::get<1>(chosen) == 2);
}

TEST_CASE("a wait_lock that one worker has had to itself still excludes everybody else") {
  constexpr int rounds = 60;
  constexpr int streak = 2 * detail::biased_lock::first_streak;
  struct guarded {
    void increment() {
      const wait_lock::guard held{lock};
      const int before = count;
      detail::cpu_relax();
      count = before + 1;
    }

    wait_lock lock;
    int count = 0;
    std::atomic<bool> is_ripe{false};
    std::atomic<bool> was_visited{false};
  };
  std::vector<guarded> locks(rounds);
  const std::jthread visitor{[&] {
    for (guarded& each : locks) {
      each.is_ripe.wait(false);
      for (int i = 0; i < 100; ++i) {
        each.increment();
      }
      each.was_visited = true;
    }
  }};
  const int miscounted = run([&] {
    int faults = 0;
    for (guarded& each : locks) {
      int own = 0;
      for (; !each.was_visited; ++own) {
        each.increment();
        if (own == streak) {
          each.is_ripe = true;
          each.is_ripe.notify_one();
        }
      }
      faults += static_cast<int>(each.count != own + 100);
    }
    return faults;
  });
  CHECK(miscounted == 0);
}

TEST_CASE("workers that take turns at one wait_lock in tight loops exclude each other") {
  constexpr int workers = 3;
  constexpr int sections = 200'000;
  wait_lock lock;
  int count = 0;
  const auto hammer = [&](std::size_t number) -> task<> {
    for (int i = 1; i <= sections; ++i) {
      wait_lock::guard held{lock};
      ++count;
      if (i % (300 << number) == 0) {
        held.make_way();
      }
    }
    co_return;
  };
  run({.workers = workers}, when_all(workers, hammer));
  CHECK(count == workers * sections);
}

}  // namespace
}  // namespace whorl::test
