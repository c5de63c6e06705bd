#pragma once

#include "support/support.hpp"

#include <whorl/core/fallible.hpp>

#include <cstddef>
#include <memory>
#include <optional>
#include <random>
#include <string>
#include <utility>
#include <vector>

namespace whorl::test {

/// With one worker, spawned tasks run in order and only when the running one waits.
inline runtime_options one_worker() {
  return {.workers = 1};
}

/// On one worker: lets every task that is ready run until it waits.
inline task<> settle() {
  for (int i = 0; i < 20; ++i) {
    co_await yield();
  }
}

inline bool mentions(const std::string& message, std::string_view words) {
  return message.find(words) != std::string::npos;
}

/// The seeded choices of one task in a property test.
class chaos {
 public:
  explicit chaos(std::size_t seed) : random_{seed * 7919 + 1} {}

  std::size_t below(std::size_t bound) { return (random_() >> 8) % bound; }

  /// Now and then lets others run.
  task<> dawdle() {
    for (std::size_t turns = below(3); turns != 0; --turns) {
      co_await yield();
    }
  }

  /// Awaits `operand`, often racing it against a timeout or a sibling that cancels it. Gives
  /// nothing if it was cut short or failed.
  template <awaitable Operand, class T = detail::task_result_t<Operand>>
  task<std::optional<detail::value_t<T>>> harass(Operand&& operand) {
    return race_against_trouble(to_task(std::forward<Operand>(operand)));
  }

 private:
  template <class T>
  task<std::optional<detail::value_t<T>>> race_against_trouble(task<T> victim) {
    std::optional<detail::value_t<T>> got;
    const auto keep = [&]() -> task<> {
      outcome<T> ended = co_await attempt(std::move(victim));
      if (ended) {
        got.emplace(std::move(*ended));
      }
    };
    co_await trouble(keep());
    co_return got;
  }

  task<> trouble(task<> victim) {
    const std::size_t kind = below(4);
    if (kind == 0) {
      co_await std::move(victim);
    } else if (kind == 1) {
      co_await with_timeout(std::chrono::microseconds{below(60)}, std::move(victim));
    } else {
      co_await with_scope([&](scope& both) -> task<> {
        both.spawn([&]() -> task<> {
          co_await dawdle();
          both.cancel();
        });
        co_await std::move(victim);
      });
    }
  }

  std::minstd_rand random_;
};

}  // namespace whorl::test
