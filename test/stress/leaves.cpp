// Timers, errors, computation, blocking calls and events.

#include <whorl/base/solitude.hpp>
#include <whorl/core/yield.hpp>
#include <whorl/sched/blocking.hpp>
#include <whorl/scope/when_all.hpp>
#include <whorl/sync/event.hpp>
#include <whorl/time/sleep.hpp>

#include "stress/plan.hpp"

#include <memory>
#include <thread>

namespace whorl::stress {
namespace {

using namespace std::chrono_literals;

void spin_for(clock::duration length) {
  for (const clock::time_point until = clock::now() + length; clock::now() < until;) {
  }
}

/// A worker with no peers tries to be alone at once, so that the next thread has to greet it.
void hasten_solitude() {
  if (!detail::context.forks->has_thieves()) {
    detail::solitude::seek();
    for (unsigned i = 0; i < detail::solitude::sections_between_tries; ++i) {
      const detail::solitude::section empty;
    }
  }
}

/// Forks in a tree of that depth, in which nothing waits.
task<std::size_t> count_leaves(std::size_t depth) {
  tasks_run.add();
  if (depth == 0) {
    co_return 1;
  }
  const auto halves = co_await when_all(count_leaves(depth - 1), count_leaves(depth - 1));
  co_return std::get<0>(halves) + std::get<1>(halves);
}

task<> await_and_destroy(std::unique_ptr<event>& flag, const bool& is_announced) {
  co_await flag->wait();
  require(is_announced, "a wait for an event ends only once it is set");
  flag.reset();
}

task<> announce(dice& chance, event& flag, bool& is_announced) {
  const auto set = [&] {
    is_announced = true;
    flag.set();
  };
  co_await dawdle(chance);
  if (chance.one_in(2)) {
    co_await blocking(set);
  } else {
    set();
  }
}

}  // namespace

task<> dawdle(dice& chance) {
  operations_run.add();
  const clock::duration length = chance.moment();
  const clock::time_point began = clock::now();
  switch (chance.below(6)) {
    case 0:
      co_await sleep_for(length);
      require(clock::now() - began >= length, "no timer is early");
      break;
    case 1:
      co_await yield();
      break;
    case 2:
      co_await checkpoint();
      break;
    case 3:
      spin_for(length / 8);
      break;
    case 4:
      hasten_solitude();
      break;
    default:
      break;
  }
}

task<> pass_time(plan& self) {
  // These two are long enough for the monitor to step in.
  if (self.one_in(200)) {
    spin_for(3ms);
  } else if (self.one_in(100)) {
    std::this_thread::sleep_for(4ms);
  }
  for (std::size_t rounds = self.below(6); rounds != 0; --rounds) {
    co_await dawdle(self);
  }
}

task<> throw_error(plan& self) {
  co_await dawdle(self);
  self.shared().errors.raise();
}

task<> compute(plan& self) {
  const std::size_t depth = self.below(9);
  const std::size_t leaves = co_await count_leaves(depth);
  require(leaves == std::size_t{1} << depth, "every fork runs once");
}

task<> call_blocking(plan& self) {
  operations_run.add();
  int calls = 0;
  const auto call = [&](const std::stop_token& stop) {
    ++calls;
    // It does not wait for its doom, since the canceller may need the pool's only thread.
    if (!stop.stop_requested()) {
      std::this_thread::sleep_for(self.moment());
    }
    if (self.one_in(4)) {
      self.shared().errors.raise();
    }
    return self.seed();
  };
  outcome<receipt> ended = co_await attempt(blocking(call));
  require(calls == (ended.is_cancellation() ? 0 : 1), "a blocking call is dropped or runs once");
  require(std::move(ended).take() == self.seed(), "a blocking call gives its result");
}

task<> signal_event(plan& self) {
  auto flag = std::make_unique<event>();
  bool is_announced = false;
  co_await when_all(await_and_destroy(flag, is_announced), announce(self, *flag, is_announced));
}

task<> await_doom(plan& self) {
  event never;
  while (self.is_doomed()) {
    switch (self.seed() % 5) {
      case 0:
        co_await sleep_for(1h);
        break;
      case 1:
        co_await never.wait();
        break;
      case 2:
        co_await yield();
        break;
      case 3:
        co_await checkpoint();
        break;
      default:
        co_await count_leaves(60);
    }
  }
}

}  // namespace whorl::stress
