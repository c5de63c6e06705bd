#include <whorl/core/operation.hpp>

#include "support/interruption.hpp"

// From docs/wait-protocol.md.
#include <doorbell.inc>

namespace whorl::test {
namespace {

TEST_CASE("the manual's primitive loses no ring to timeouts and cancellation") {
  constexpr int rounds = 100;
  doorbell bell;
  std::atomic<int> answered{0};
  const auto answer = [&]() -> task<> {
    co_await bell.answer();
    ++answered;
  };
  const auto ring = [&](std::uint64_t choice) -> task<> {
    co_await dawdle(choice);
    bell.ring();
  };
  runtime rt{each_worker_count()};
  rt.block_on(seeded_rounds(rounds, [&](std::minstd_rand& random) -> task<> {
    co_await when_all(survives_interruption(random(), answer()), ring(random()));
  }));
  for (; answered < 8 * rounds; ++answered) {
    sync_wait(bell.answer());
  }
  CHECK(rt.block_on(as_result(with_timeout(1ms, bell.answer()))).error() == std::errc::timed_out);
}

}  // namespace
}  // namespace whorl::test
