// Most workloads grow with the number of workers, so that each worker has the same to do.

#include "workloads.hpp"

#include <whorl/core/yield.hpp>
#include <whorl/runtime/root_group.hpp>
#include <whorl/scope/scope.hpp>
#include <whorl/scope/when_all.hpp>
#include <whorl/sync/channel.hpp>
#include <whorl/time/sleep.hpp>

#include "machine.hpp"
#include "sched/scheduler.hpp"
#include "sched/scheduler_limits.hpp"
#include "stand_ins.hpp"

#include <array>
#include <vector>

namespace scaling {

using namespace std::chrono_literals;
using whorl::task;

namespace {

void pause_for(whorl::clock::duration time) {
  machine::bed{}.sleep_until(machine::now() + time);
}

}  // namespace

class subject {
 public:
  explicit subject(std::size_t count)
      : workers{count}, scheduler_{make_drivers(count), on_error_, {}} {}

  auto submit(auto fn, auto... args) { return root_.try_spawn(fn, args...); }

  /// Runs `count` copies of a task that gives a number, and gives the sum.
  std::size_t run(std::size_t count, auto fn, auto... args) {
    std::vector<whorl::handle<std::size_t>> copies;
    while (copies.size() < count) {
      copies.push_back(submit(fn, args...));
    }
    std::size_t sum = 0;
    for (whorl::handle<std::size_t>& copy : copies) {
      while (!copy.is_ready()) {
        pause_for(20us);
      }
      sum += copy.get();
    }
    return sum;
  }

  const std::size_t workers;

 private:
  whorl::detail::error_sink on_error_ = whorl::detail::make_error_sink({});
  whorl::detail::scheduler scheduler_;
  whorl::detail::root_group root_{scheduler_, on_error_};
};

subject& start_subject(std::size_t workers) {
  whorl::detail::limits_for_new_schedulers.has_monitor = false;
  auto* const started = new subject{workers};
  pause_for(1ms);
  return *started;
}

namespace {

using count = task<std::size_t>;

count tree(std::size_t leaves) {
  if (leaves == 1) {
    co_return 1;
  }
  const auto halves = co_await when_all(tree(leaves / 2), tree(leaves - leaves / 2));
  co_return 1 + std::get<0>(halves) + std::get<1>(halves);
}

/// Each child computes for `length`.
count spawn_and_join(std::size_t children, whorl::clock::duration length) {
  const auto body = [&](whorl::scope& tasks) -> task<> {
    for (std::size_t i = 0; i < children; ++i) {
      tasks.spawn(machine::spend, length);
      co_await whorl::checkpoint();
    }
  };
  co_await whorl::with_scope(body);
  co_return children;
}

count serve(whorl::channel<int> out, whorl::channel<int> back, std::size_t trips) {
  std::size_t returned = 0;
  for (std::size_t i = 0; i < trips; ++i) {
    co_await out.send(1);
    returned += *co_await back.receive();
  }
  out.close();
  co_return returned;
}

task<> send_back(whorl::channel<int> in, whorl::channel<int> back) {
  while (const std::optional<int> ball = co_await in.receive()) {
    co_await back.send(*ball);
  }
}

count ping_pong(std::size_t trips) {
  const whorl::channel<int> out{1};
  const whorl::channel<int> back{1};
  co_return std::get<0>(co_await when_all(serve(out, back, trips), send_back(out, back)));
}

count yield_often(std::size_t times) {
  for (std::size_t i = 0; i < times; ++i) {
    co_await whorl::yield();
  }
  co_return times;
}

count sleep_often(std::size_t times, std::uint64_t seed) {
  for (std::size_t i = 0; i < times; ++i) {
    co_await whorl::sleep_for(20us + std::chrono::microseconds{(seed += 37) % 64});
  }
  co_return times;
}

task<> sleep_for_ever() {
  co_await whorl::sleep_for(1h);
}

task<> yield_for_ever() {
  for (;;) {
    co_await whorl::yield();
  }
}

/// Each of `times` children has got as far as its first await when it is cancelled.
count cancel_often(task<> (*child)(), std::size_t times) {
  const auto body = [&](whorl::scope& tasks) -> task<> {
    for (std::size_t i = 0; i < times; ++i) {
      whorl::handle<> doomed = tasks.spawn(child);
      co_await whorl::yield();
      doomed.cancel();
    }
  };
  co_await whorl::with_scope(body);
  co_return times;
}

std::size_t submit_from_outside(subject& on, std::size_t tasks, whorl::clock::duration gap) {
  for (std::size_t i = 1; i < tasks; ++i) {
    on.submit([] {});
    pause_for(gap);
  }
  return on.run(1, [tasks] { return tasks; });
}

constexpr std::array all{
    workload{"fork-join", [](subject& on) { return on.run(1, tree, on.workers * 8192); }},
    workload{"spawn, a scope a worker",
             [](subject& on) { return on.run(on.workers, spawn_and_join, 1000, 0us); }},
    workload{"spawn, one scope", [](subject& on) { return on.run(1, spawn_and_join, 5000, 0us); }},
    workload{"spawn 20 us, one scope",
             [](subject& on) { return on.run(1, spawn_and_join, on.workers * 100, 20us); }},
    workload{"round trip, one pair", [](subject& on) { return on.run(1, ping_pong, 5000); }},
    workload{"round trip, a pair a worker",
             [](subject& on) { return on.run(on.workers, ping_pong, 1000); }},
    workload{"yield", [](subject& on) { return on.run(on.workers * 10, yield_often, 500); }},
    workload{"sleep",
             [](subject& on) { return on.run(on.workers * 10, sleep_often, 10, on.workers); }},
    workload{"submit, in a burst", [](subject& on) { return submit_from_outside(on, 5000, 0us); }},
    workload{"submit, every 10 us", [](subject& on) { return submit_from_outside(on, 300, 10us); }},
    workload{"submit, every 1 ms", [](subject& on) { return submit_from_outside(on, 100, 1ms); }},
    workload{"cancel a sleeping task",
             [](subject& on) { return on.run(on.workers, cancel_often, sleep_for_ever, 300); }},
    workload{"cancel a ready task",
             [](subject& on) { return on.run(on.workers, cancel_often, yield_for_ever, 300); }},
};

}  // namespace

std::span<const workload> workloads() {
  return all;
}

}  // namespace scaling
