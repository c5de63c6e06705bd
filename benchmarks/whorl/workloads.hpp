// What whorl's workloads share: how they are started and timed, and the usual shapes of load.
#pragma once

#include <whorl/whorl.hpp>

#include "bench.hpp"

#include <cstdint>
#include <functional>
#include <numeric>
#include <vector>

namespace rows {

using namespace std::chrono_literals;
using std::uint64_t;
using whorl::task;

/// Times a workload, without the start of its runtime.
template <task<uint64_t> (*Workload)(uint64_t)>
bench::report timed(bench::request request) {
  whorl::runtime runtime{{.workers = request.workers}};
  return bench::timed([&] { return runtime.block_on(Workload(request.size)); });
}

/// For a workload that measures a part of itself.
template <task<bench::report> (*Workload)(uint64_t)>
bench::report self_timed(bench::request request) {
  return whorl::run({.workers = request.workers}, Workload(request.size));
}

inline task<uint64_t> one() {
  co_return 1;
}

inline task<uint64_t> one_after_a_yield() {
  co_await whorl::yield();
  co_return 1;
}

/// Awaits `step()` so many times, and adds up the `worth` of what it gives.
template <class Step, class Worth = std::identity>
task<uint64_t> repeat(uint64_t times, Step step, Worth worth = {}) {
  uint64_t sum = 0;
  for (uint64_t i = 0; i < times; ++i) {
    sum += worth(co_await step());
  }
  co_return sum;
}

/// Runs `work(i)` as `count` tasks, and adds up what they give.
task<uint64_t> sum_of_tasks(uint64_t count, auto work) {
  const std::vector<uint64_t> sums = co_await whorl::when_all(count, work);
  co_return std::reduce(sums.begin(), sums.end());
}

/// Shares `size` steps among 100 tasks, each of which is `work(its_share)`.
task<uint64_t> among_100_tasks(uint64_t size, auto work) {
  return sum_of_tasks(100, [=](uint64_t) { return work(size / 100); });
}

/// Runs two tasks side by side, and gives the result of the second.
inline task<uint64_t> beside(task<> helper, task<uint64_t> counted) {
  co_return std::get<1>(co_await whorl::when_all(std::move(helper), std::move(counted)));
}

/// Spawns `count` tasks, each of which is `wait()`, and ends when all have begun.
task<> start_waiters(whorl::scope& tasks, uint64_t count, auto wait) {
  auto& begun = tasks.make<std::atomic<uint64_t>>(0);
  for (uint64_t i = 0; i < count; ++i) {
    tasks.spawn([&begun, wait] {
      ++begun;
      return wait();
    });
  }
  while (begun < count) {
    co_await whorl::yield();
  }
}

}  // namespace rows
