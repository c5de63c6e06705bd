#include "support/support.hpp"

#include <atomic>
#include <thread>

namespace whorl::test {
namespace {

void hold_the_worker_until(const std::atomic<bool>& flag) {
  while (!flag) {
    std::this_thread::yield();
  }
}

/// Whether a child that has moved to another worker gets past an await after it has been cancelled.
task<bool> stolen_child_misses_its_cancellation() {
  std::atomic<bool> is_running{false};
  std::atomic<bool> is_cancelled{false};
  bool went_on = false;
  const auto child = [&]() -> task<> {
    co_await yield();
    co_await checkpoint();
    is_running = true;
    hold_the_worker_until(is_cancelled);
    co_await sleep_for(0s);  // Unlike a checkpoint, it goes by the worker's attention flag.
    went_on = true;
  };
  const auto body = [&](scope& tasks) -> task<> {
    const handle<> doomed = tasks.spawn(child);
    co_await yield();  // The child starts here, unless it is stolen first.
    hold_the_worker_until(is_running);
    doomed.cancel();
    is_cancelled = true;
  };
  co_await with_scope(body);
  co_return went_on;
}

TEST_CASE("a task that has moved to another worker hears of its cancellation at its next await") {
  runtime rt{{.workers = GENERATE(2U, 8U)}};
  for (int round = 0; round < 20; ++round) {
    CHECK_FALSE(rt.block_on(stolen_child_misses_its_cancellation()));
  }
}

}  // namespace
}  // namespace whorl::test
