#include <whorl/scope/stop_token.hpp>

#include "support/interruption.hpp"
#include "support/side_threads.hpp"

namespace whorl::test {
namespace {

TEST_CASE("a stop request, early or late, cancels what is under cancel_on") {
  runtime rt{each_worker_count()};
  const std::stop_source source;
  CHECK(rt.block_on(as_result(cancel_on(source.get_token(), yield()))));
  CHECK(
      rt.block_on(as_result(with_timeout(1ms, cancel_on(source.get_token(), forever())))).error() ==
      std::errc::timed_out);
  const std::jthread stopper{[source = source]() mutable {
    std::this_thread::sleep_for(2ms);
    source.request_stop();
  }};
  for (int i = 0; i < 2; ++i) {
    CHECK(rt.block_on(as_result(cancel_on(source.get_token(), forever()))).error() ==
          std::errc::operation_canceled);
  }
}

TEST_CASE("cancellation reaches a stop token, even if its holder never waits") {
  const auto poll = [](std::stop_token token) -> task<int> {
    while (!token.stop_requested()) {
    }
    co_return 7;
  };
  runtime rt{each_worker_count()};
  CHECK(rt.block_on(with_timeout(1ms, with_stop_token(poll))) == 7);

  std::stop_source outer;
  outer.request_stop();
  CHECK(rt.block_on(cancel_on(outer.get_token(), with_stop_token(poll))) == 7);

  const auto keep = [](std::stop_token token) -> task<std::stop_token> { co_return token; };
  CHECK_FALSE(rt.block_on(with_stop_token(keep)).stop_requested());
}

TEST_CASE("stop requests that race completion and cancellation lose no value") {
  side_threads threads;
  std::atomic<int> owed{0};
  const auto produce = [&](std::uint64_t choice) -> task<int> {
    co_await dawdle(choice);
    ++owed;
    co_return 1;
  };
  run(each_worker_count(), seeded_rounds(30, [&](std::minstd_rand& random) -> task<> {
        std::stop_source source;
        const auto round_trip = [&, choice = random()](const std::stop_token& token) {
          return cancel_on(token, produce(choice));
        };
        const auto victim = [&]() -> task<> {
          const auto got =
              co_await as_result(cancel_on(source.get_token(), with_stop_token(round_trip)));
          owed -= got.value_or(0);
        };
        threads.post([source]() mutable { source.request_stop(); });
        co_await survives_interruption(random(), victim());
      }));
  CHECK(owed == 0);
}

}  // namespace
}  // namespace whorl::test
