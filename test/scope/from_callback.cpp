#include <whorl/scope/from_callback.hpp>

#include "support/interruption.hpp"
#include "support/side_threads.hpp"

#include <memory>

namespace whorl::test {
namespace {

TEST_CASE("a callback gives a value, a code or an exception, inline or from another thread") {
  side_threads threads;
  runtime rt{each_worker_count()};
  const auto later = [&](const auto& done) {
    threads.post([done] { done(std::make_unique<int>(4)); });
  };
  CHECK(*rt.block_on(from_callback<std::unique_ptr<int>>(later)) == 4);

  const auto code = [](callback<> done) {
    done.fail(make_error_code(std::errc::io_error), "scan");
  };
  CHECK_THROWS_WITH(rt.block_on(from_callback(code)), mentions("scan"));
  const auto thrown = [](callback<> done) {
    done.fail(std::make_exception_ptr(std::runtime_error{"lost"}));
  };
  CHECK_THROWS_WITH(rt.block_on(from_callback(thrown)), "lost");
}

TEST_CASE("a callback that is dropped, called twice or never started is an error, not a hang") {
  runtime rt;
  CHECK(rt.block_on(as_result(from_callback([](callback<>) {}))).error() ==
        std::future_errc::broken_promise);
  const auto twice = [](callback<> done) {
    done();
    done();
  };
  CHECK_THROWS_WITH(rt.block_on(from_callback(twice)), mentions("called twice"));
}

TEST_CASE("a cancelled from_callback ends as its hook arranges") {
  error_log log;
  runtime rt{{.on_error = log.handler()}};
  std::optional<callback<int>> pending;
  const auto cancel_with = [&](std::function<bool()> hook) {
    return rt.block_on(as_result(with_scope([&](scope& around) {
      return from_callback<int>([&](callback<int> done) {
        pending = std::move(done);
        around.cancel();
        return hook;
      });
    })));
  };
  const auto was_cancelled = [](const result<int>& ended) {
    return ended.error() == std::errc::operation_canceled;
  };
  CHECK(was_cancelled(cancel_with([] { return true; })));
  CHECK_THROWS_AS((*pending)(1), usage_error);
  CHECK(was_cancelled(cancel_with([&] { return pending.reset(), false; })));
  CHECK(cancel_with([&] { return (*pending)(2), true; }).value() == 2);
  CHECK(cancel_with([&]() -> bool {
          (*pending)(3);
          throw std::runtime_error{"hook"};
        }).value() == 3);
  CHECK(log.messages() == std::vector<std::string>{"hook"});

  const auto echo = [](callback<> done) {
    return [done] { done.fail(make_error_code(std::errc::operation_canceled)); };
  };
  CHECK(rt.block_on(as_result(with_timeout(1ms, from_callback(echo)))).error() ==
        std::errc::timed_out);
}

TEST_CASE("a callback that races its cancel hook loses no value") {
  std::atomic<int> live{0};
  std::atomic<int> owed{0};
  {
    side_threads threads;
    run(each_worker_count(), seeded_rounds(30, [&](std::minstd_rand& random) -> task<> {
          const auto start = [&, pause = std::chrono::microseconds{random() % 100}](
                                 const callback<counted>& done) {
            auto is_taken = std::make_shared<std::atomic<bool>>(false);
            threads.post([&live, &owed, pause, done, is_taken] {
              std::this_thread::sleep_for(pause);
              if (!is_taken->exchange(true)) {
                ++owed;
                done(live);
              }
            });
            return [is_taken] { return !is_taken->exchange(true); };
          };
          const auto victim = [&]() -> task<> {
            const counted got = co_await from_callback<counted>(start);
            --owed;
          };
          co_await survives_interruption(random(), victim());
        }));
  }
  CHECK(owed == 0);
  CHECK(live == 0);
}

}  // namespace
}  // namespace whorl::test
