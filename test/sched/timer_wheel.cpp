#include "sched/timer_wheel.hpp"

#include <whorl/core/thread_context.hpp>

#include "support/catch.hpp"

#include <algorithm>
#include <deque>
#include <random>
#include <vector>

namespace whorl::detail {
namespace {

constexpr clock::duration wheel_tick{1024};

struct logged_timer final : timer {
  explicit logged_timer(std::vector<clock::time_point>& into) : log{&into} {}
  void expire() noexcept override {
    is_pending = false;
    log->push_back(deadline());
  }
  using timer::deadline;

  std::vector<clock::time_point>* log;
  bool is_pending = true;
};

TEST_CASE("timers expire in order, never early and at most a tick late, at every scale") {
  std::mt19937_64 random{GENERATE(1U, 2U, 3U, 4U)};
  const auto any_span = [&](unsigned bits) {
    return clock::duration{random() % (std::uint64_t{1} << (random() % bits))};
  };
  timer_wheel wheel;
  context.timers = &wheel;
  std::deque<logged_timer> timers;
  std::vector<clock::time_point> expired;
  clock::time_point now{any_span(50)};
  int faults = 0;

  for (int step = 0; step < 1'500; ++step) {
    timers.emplace_back(expired).arm(step % 100 == 0 ? clock::time_point::max()
                                                     : now + wheel_tick + any_span(56));
    if (logged_timer& chosen = timers[random() % timers.size()]; random() % 3 == 0) {
      faults += static_cast<int>(chosen.disarm() != std::exchange(chosen.is_pending, false));
    }
    const clock::time_point promised = wheel.next_deadline();
    now += any_span(50);
    expired.clear();
    wheel.expire(now);

    faults += static_cast<int>(!std::ranges::is_sorted(expired, {}, [](clock::time_point time) {
      return (time.time_since_epoch() - clock::duration{1}) / wheel_tick;
    }));
    faults += static_cast<int>(std::ranges::count_if(expired, [&](clock::time_point time) {
      return time > now || time + wheel_tick < promised;
    }));
    faults += static_cast<int>(std::ranges::count_if(timers, [&](const logged_timer& one) {
      return one.is_pending && one.deadline() < now - wheel_tick;
    }));
  }
  CHECK(faults == 0);

  for (logged_timer& one : timers) {
    one.disarm();
  }
  CHECK(wheel.next_deadline() == clock::time_point::max());
  context.timers = nullptr;
}

}  // namespace
}  // namespace whorl::detail
