#pragma once

// For property tests that race an operation against timeouts and cancellation.

#include "support/support.hpp"

#include <cstdint>
#include <random>

namespace whorl::test {

/// Takes a moment, in a way that `choice` picks: not at all, by yielding, or by sleeping.
inline task<> dawdle(std::uint64_t choice) {
  if (choice % 4 == 1) {
    co_await yield();
  } else if (choice % 4 > 1) {
    co_await sleep_for(std::chrono::microseconds{choice / 4 % 150});
  }
}

/// Awaits `victim`, and soon interrupts it in a way that `choice` picks: by a timeout, or by
/// another task's cancellation. Gives false if it was cut short.
inline task<bool> survives_interruption(std::uint64_t choice, task<> victim) {
  if (choice % 2 == 0) {
    const std::chrono::microseconds limit{choice / 2 % 200};
    const result<> ended = co_await as_result(with_timeout(limit, std::move(victim)));
    if (ended.error() != std::errc::timed_out) {
      ended.value();
    }
    co_return ended.has_value();
  }
  bool survived = false;
  co_await with_scope([&](scope& children) -> task<> {
    children.spawn([&children, choice]() -> task<> {
      co_await dawdle(choice / 2);
      children.cancel();
    });
    co_await victim;
    survived = true;
  });
  co_return survived;
}

/// Awaits `round(random)` `rounds` times in each of eight tasks, each with a seed of its own.
inline task<> seeded_rounds(int rounds, std::function<task<>(std::minstd_rand&)> round) {
  co_await when_all(8, [&](std::size_t seed) -> task<> {
    std::minstd_rand random{seed + 1};
    for (int i = 0; i < rounds; ++i) {
      co_await round(random);
    }
  });
}

}  // namespace whorl::test
