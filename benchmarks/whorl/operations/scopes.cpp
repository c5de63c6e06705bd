#include <atomic>
#include <ranges>
#include <stdexcept>

#include "../workloads.hpp"
#include "trees.hpp"

namespace rows {
namespace {

task<uint64_t> join(uint64_t size) {
  return repeat(
      size, [] { return whorl::when_all(one_after_a_yield(), one_after_a_yield()); },
      [](auto both) { return std::get<0>(both) * std::get<1>(both); });
}

task<uint64_t> scope(uint64_t size) {
  return repeat(size, [] {
    return whorl::with_scope(
        [](whorl::scope& tasks) -> task<uint64_t> { co_return co_await tasks.spawn(one); });
  });
}

task<uint64_t> supervise(uint64_t size) {
  std::atomic<uint64_t> failed{0};
  co_await whorl::with_supervisor([&](const std::exception_ptr&) { ++failed; },
                                  [&](whorl::scope& tasks) -> task<> {
                                    for (uint64_t i = 0; i < size; ++i) {
                                      tasks.spawn([] { throw std::runtime_error{"expected"}; });
                                    }
                                    co_return;
                                  });
  co_return failed.load();
}

/// Counts itself when it is destroyed, as a local of a task that is cancelled.
struct unwinding {
  ~unwinding() { ++*count; }
  std::atomic<uint64_t>* count;
};

task<> sleep_until_cancelled(std::atomic<uint64_t>* unwound) {
  const unwinding local{unwound};
  co_await whorl::sleep_for(1h);
}

/// The same, but it passes the cancellation on as a value, and so nothing is thrown.
whorl::fallible<> sleep_without_throwing(std::atomic<uint64_t>* unwound) {
  const unwinding local{unwound};
  co_return co_await whorl::attempt(whorl::sleep_for(1h));
}

template <auto Sleeper>
task<bench::report> cancel(uint64_t size) {
  std::atomic<uint64_t> unwound{0};
  bench::stopwatch watch;
  co_await whorl::with_scope([&](whorl::scope& tasks) -> task<> {
    co_await start_waiters(tasks, size, [&] { return Sleeper(&unwound); });
    watch = {};
    tasks.cancel();
  });
  co_return watch.report_of(unwound);
}

task<uint64_t> cancel_one(uint64_t size) {
  co_return co_await whorl::with_scope([&](whorl::scope& tasks) -> task<uint64_t> {
    uint64_t cancelled = 0;
    for (uint64_t i = 0; i < size; ++i) {
      auto sleeper = tasks.spawn([]() -> task<> { co_await whorl::sleep_for(1h); });
      co_await whorl::yield();
      sleeper.cancel();
      const whorl::result<> ended = co_await whorl::as_result(std::move(sleeper));
      cancelled += static_cast<uint64_t>(!ended);
    }
    co_return cancelled;
  });
}

constexpr auto second_wins = [](const auto& won) { return won.winner; };

task<uint64_t> race(uint64_t size) {
  return repeat(
      size, [] { return whorl::race(whorl::sleep_for(1h), one_after_a_yield()); }, second_wins);
}

task<uint64_t> first_ok(uint64_t size) {
  return repeat(
      size, [] { return whorl::first_ok(whorl::sleep_for(1h), one_after_a_yield()); }, second_wins);
}

task<uint64_t> for_each(uint64_t size) {
  std::vector<char> done(size);
  co_await whorl::for_each(done, 16, [](char& byte) -> task<> {
    co_await whorl::yield();
    byte = 1;
  });
  co_return std::ranges::count(done, 1);
}

task<uint64_t> work_list(uint64_t size) {
  std::vector<char> done(size);
  whorl::work_list<uint64_t> nodes{0};
  co_await whorl::for_each(nodes, 16, [&](uint64_t node) -> task<> {
    co_await whorl::yield();
    done[node] = 1;
    for (uint64_t child = 2 * node + 1; child < std::min(2 * node + 3, size); ++child) {
      nodes.push(child);
    }
  });
  co_return std::ranges::count(done, 1);
}

template <bench::split Split, std::size_t Bytes>
task<uint64_t> count_leaves(const uint64_t* leaves) {
  if (*leaves == 1) {
    co_return 1;
  }
  const bench::scratch<Bytes> lent{*leaves, Split(*leaves)};
  const auto both = co_await whorl::when_all(count_leaves<Split, Bytes>(&lent.words.front()),
                                             count_leaves<Split, Bytes>(&lent.words.back()));
  co_return std::get<0>(both) + std::get<1>(both);
}

template <bench::split Split, std::size_t Bytes>
task<uint64_t> tree(uint64_t leaves) {
  co_return co_await count_leaves<Split, Bytes>(&leaves);
}

const bench::table scope_rows{
    {"join", timed<join>},
    {"scope", timed<scope>},
    {"supervise", timed<supervise>},
    {"cancel", self_timed<cancel<sleep_until_cancelled>>},
    {"cancel_attempt", self_timed<cancel<sleep_without_throwing>>},
    {"cancel_one", timed<cancel_one>},
    {"race", timed<race>},
    {"first_ok", timed<first_ok>},
    {"for_each", timed<for_each>},
    {"work_list", timed<work_list>},
    {"large_frames", timed<tree<bench::in_half, 16'384>>},
    {"unbalanced", timed<tree<bench::unevenly, 16>>},
};

}  // namespace
}  // namespace rows
