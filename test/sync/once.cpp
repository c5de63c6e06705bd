#include "sync/support.hpp"

#include <whorl/sync/once.hpp>

namespace whorl::test {
namespace {

TEST_CASE("all who ask share one computation, which a waiter takes over if it is cancelled") {
  const schedule plan = each_schedule();
  std::atomic<int> faults{0};
  run(plan, when_all(plan.rounds(60), [&](std::size_t round) -> task<> {
        once<std::unique_ptr<int>> shared;
        int completed = 0;
        const auto compute = [&]() -> task<std::unique_ptr<int>> {
          co_await yield();
          co_await yield();
          co_return std::make_unique<int>(++completed);
        };
        const auto read = [&]() -> task<int> { co_return *co_await shared.get(compute); };
        co_await when_all(6, [&](std::size_t id) -> task<> {
          chaos random{round * 6 + id};
          std::optional<int> value;
          while (!value) {
            value = co_await random.harass(read());
          }
          faults += static_cast<int>(*value != 1);
        });
        faults += static_cast<int>(completed != 1);
      }));
  CHECK(faults == 0);
}

TEST_CASE("a failed computation fails all who waited for it, and the next to ask starts afresh") {
  once<> setup;
  int attempts = 0;
  int failed = 0;
  const auto compute = [&]() -> task<> {
    co_await settle();
    if (++attempts == 1) {
      throw std::system_error{std::make_error_code(std::errc::io_error)};
    }
  };
  run(one_worker(), when_all(3, [&](std::size_t) -> task<> {
        const result<> ended = co_await as_result(setup.get(compute));
        failed += static_cast<int>(ended.error() == std::errc::io_error);
      }));
  CHECK(failed == 3);
  CHECK_FALSE(setup.has_value());
  run(setup.get(compute));
  run(setup.get(compute));
  CHECK(attempts == 2);
}

}  // namespace
}  // namespace whorl::test
