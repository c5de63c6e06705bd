#include "../workloads.hpp"

namespace rows {
namespace {

task<> sleep_and_count(whorl::clock::duration length, char* woke) {
  co_await whorl::sleep_for(length);
  *woke = 1;
}

task<uint64_t> timers(uint64_t size) {
  std::vector<char> woke(size);
  co_await whorl::with_scope([&](whorl::scope& tasks) -> task<> {
    for (uint64_t i = 0; i < size; ++i) {
      tasks.spawn(sleep_and_count, 1us * (i * 7919 % 10'000), &woke[i]);
    }
    co_return;
  });
  co_return std::ranges::count(woke, 1);
}

task<uint64_t> expire(uint64_t size) {
  return sum_of_tasks(size, [](uint64_t) -> task<uint64_t> {
    const auto ended = co_await whorl::as_result(whorl::with_timeout(1ms, whorl::sleep_for(1h)));
    co_return static_cast<uint64_t>(!ended);
  });
}

task<uint64_t> short_sleep(uint64_t size) {
  uint64_t not_early = 0;
  for (uint64_t i = 0; i < size; ++i) {
    const bench::stopwatch watch;
    co_await whorl::sleep_for(100us);
    not_early += static_cast<uint64_t>(watch.seconds() >= 100e-6);
  }
  co_return not_early;
}

task<uint64_t> deadline(uint64_t size) {
  const auto later = whorl::clock::now() + 1h;
  return repeat(size, [later] { return whorl::with_deadline(later, one()); });
}

task<uint64_t> interval(uint64_t size) {
  const auto first = whorl::clock::now() - 10s;
  whorl::interval ticks{first, 1us, whorl::missed_ticks::burst};
  auto last = first;
  for (uint64_t i = 0; i <= size; ++i) {
    last = co_await ticks.tick();
  }
  co_return (last - first) / 1us;
}

task<uint64_t> retry(uint64_t size) {
  return repeat(size, [] { return whorl::retry(one); });
}

task<uint64_t> rate_limit(uint64_t size) {
  whorl::rate_limiter generous{1'000'000'000, 1s, 1'000'000};
  co_return co_await among_100_tasks(size, [&](uint64_t times) -> task<uint64_t> {
    uint64_t tokens = 0;
    for (; tokens < times; ++tokens) {
      co_await generous.acquire();
    }
    co_return tokens;
  });
}

const bench::table time_rows{
    {"timers", timed<timers>},     {"expire", timed<expire>}, {"short_sleep", timed<short_sleep>},
    {"interval", timed<interval>}, {"retry", timed<retry>},   {"rate_limit", timed<rate_limit>},
    {"deadline", timed<deadline>},
};

}  // namespace
}  // namespace rows
