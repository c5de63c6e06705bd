#include <string>

#include "../workloads.hpp"

namespace rows {
namespace {

/// Times `work(runtime, size)` on this thread, which is outside the runtime.
template <uint64_t (*Work)(whorl::runtime&, uint64_t)>
bench::report from_outside(bench::request request) {
  whorl::runtime runtime{{.workers = request.workers}};
  return bench::timed([&] { return Work(runtime, request.size); });
}

bench::report start_stop(bench::request request) {
  return bench::timed([&] {
    return bench::sum_of(request.size,
                         [&] { return whorl::run({.workers = request.workers}, one()); });
  });
}

uint64_t submit(whorl::runtime& runtime, uint64_t size) {
  return bench::post_and_wait(size, [&](auto job) { runtime.submit(job); });
}

uint64_t submit_after(whorl::runtime& runtime, uint64_t size) {
  return bench::post_and_wait(size, [&](auto job) { runtime.submit_after(1ms, job); });
}

uint64_t serial(whorl::runtime& runtime, uint64_t size) {
  const whorl::serial_executor line{runtime};
  return bench::post_and_wait(size, [&](auto job) { line.submit(job); });
}

uint64_t blocking_executor(whorl::runtime& runtime, uint64_t size) {
  const whorl::blocking_executor pool{runtime};
  return bench::post_and_wait(size, [&](auto job) { pool.submit(job); });
}

uint64_t periodic(whorl::runtime& runtime, uint64_t size) {
  uint64_t runs = 0;
  runtime
      .submit_at_fixed_rate(1ns,
                            [&] {
                              if (++runs == size) {
                                runtime.shutdown();
                              }
                            })
      .get();
  return runs;
}

uint64_t submit_wait(whorl::runtime& runtime, uint64_t size) {
  return bench::sum_of(size, [&] { return runtime.submit(one).get(); });
}

uint64_t block_on(whorl::runtime& runtime, uint64_t size) {
  return bench::sum_of(size, [&] { return runtime.block_on(one()); });
}

uint64_t outside_send(whorl::runtime& runtime, uint64_t size) {
  const whorl::channel<uint64_t> values{1024};
  auto sum = runtime.submit([&] {
    return repeat(size, [&] { return values.receive(); }, [](auto value) { return *value; });
  });
  for (uint64_t i = 0; i < size; ++i) {
    whorl::sync_wait(values.send(i));
  }
  return sum.get();
}

uint64_t stats(whorl::runtime& runtime, uint64_t size) {
  runtime.block_on(one());
  return bench::sum_of(size, [&] { return runtime.stats().total.tasks_started; });
}

task<uint64_t> blocking(uint64_t size) {
  return repeat(size, [] { return whorl::blocking([] { return uint64_t{1}; }); });
}

task<uint64_t> blocking_many(uint64_t size) {
  return among_100_tasks(size, blocking);
}

task<> sleep_in_a_dump() {
  co_await whorl::sleep_for(1h);
}

task<uint64_t> dump(uint64_t size) {
  co_return co_await whorl::with_scope([&](whorl::scope& tasks) -> task<uint64_t> {
    co_await start_waiters(tasks, size, sleep_in_a_dump);
    static_cast<void>(whorl::dump_tasks());  // The first one reads the program's symbols.
    bench::finish(bench::timed([&] {
      return whorl::dump_tasks().find("sleep_in_a_dump") == std::string::npos ? 0 : size;
    }));
  });
}

task<uint64_t> yields(uint64_t size) {
  return repeat(size, [] { return one_after_a_yield(); });
}

task<bench::report> task_chain(uint64_t size) {
  static_cast<void>(whorl::current_task_chain());  // The first one reads the program's symbols.
  co_return bench::timed([&] {
    return bench::sum_of(size, [] { return whorl::current_task_chain().frames.empty() ? 0U : 1U; });
  });
}

bench::report traced(bench::request request) {
  const whorl::trace recording{"trace.json"};
  return timed<yields>(request);
}

const bench::table runtime_rows{
    {"start_stop", start_stop},
    {"submit", from_outside<submit>},
    {"submit_after", from_outside<submit_after>},
    {"serial", from_outside<serial>},
    {"blocking_executor", from_outside<blocking_executor>},
    {"periodic", from_outside<periodic>},
    {"submit_wait", from_outside<submit_wait>},
    {"block_on", from_outside<block_on>},
    {"outside_send", from_outside<outside_send>},
    {"stats", from_outside<stats>},
    {"blocking", timed<blocking>},
    {"blocking_many", timed<blocking_many>},
    {"dump", timed<dump>},
    {"task_chain", self_timed<task_chain>},
    {"traced", traced},
};

}  // namespace
}  // namespace rows
