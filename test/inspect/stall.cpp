#include <whorl/inspect/stall.hpp>
#include <whorl/sync/channel.hpp>

#include "inspect/support.hpp"

#include <poll.h>

namespace app {
namespace {

task<> spin_until(const std::atomic<bool>* released) {
  while (!*released) {
  }
  co_return;
}

task<> supervise(const std::atomic<bool>* released) {
  co_await sleep_for(1ms);
  co_await with_timeout(1h, spin_until(released));
}

runtime_options reporting_to(channel<stall> reports, clock::duration min_interval,
                             runtime_options options = {.workers = 1}) {
  options.stalls = {
      .threshold = 100ms, .min_interval = min_interval, .on_stall = [reports](const stall& report) {
        static_cast<void>(reports.try_send(stall{report}));
      }};
  return options;
}

TEST_CASE("a stall report names the task while it still holds the worker") {
  const channel<stall> reports{8};
  std::atomic<bool> released = false;
  runtime rt{reporting_to(reports, 0s, each_worker_count())};
  rt.submit(supervise, &released);
  const stall report = *sync_wait(reports.receive());
  released = true;
  CHECK(functions_of(report.task) == std::vector<std::string>{"app::spin_until", "app::supervise"});
  CHECK(report.held_for >= 100ms);
  CHECK(has(to_string(report), "computing: app::spin_until (stall.cpp:"));
}

int nap() {
  return ::poll(nullptr, 0, 400);
}

TEST_CASE("a blocked call is reported once, and is not interrupted") {
  const channel<stall> reports{8};
  CHECK(run(reporting_to(reports, 0s), nap) == 0);
  reports.close();
  const std::optional<stall> report = sync_wait(reports.receive());
  REQUIRE(report);
  CHECK(report->is_blocked);
  CHECK(functions_of(report->task) == std::vector<std::string>{"app::nap"});
  CHECK_FALSE(sync_wait(reports.receive()));
}

TEST_CASE("stall reports are rate-limited, and count those kept back") {
  const channel<stall> reports{8};
  std::latch first{1};
  std::latch last{1};
  runtime rt{reporting_to(reports, 1500ms)};
  const clock::time_point start = clock::now();
  rt.submit(block_until, &first);
  CHECK(sync_wait(reports.receive())->unreported == 0);
  first.count_down();
  rt.submit(nap);
  rt.submit(block_until, &last);
  const stall second = *sync_wait(reports.receive());
  const bool nap_was_kept_back = functions_of(second.task) != std::vector<std::string>{"app::nap"};
  last.count_down();
  CHECK(clock::now() - start >= 1500ms);
  CHECK(second.unreported == (nap_was_kept_back ? 1 : 0));
}

TEST_CASE("what a stall handler throws goes to the error handler") {
  error_log errors;
  std::latch released{1};
  run({.workers = 1,
       .on_error = errors.handler(),
       .stalls = {.threshold = 20ms,
                  .on_stall =
                      [&](const stall&) {
                        released.count_down();
                        throw std::runtime_error{"no log"};
                      }}},
      block_until, &released);
  CHECK(errors.messages() == std::vector<std::string>{"no log"});
}

TEST_CASE("impossible stall options are refused by name") {
  CHECK_THROWS_WITH(runtime({.stalls = {.threshold = 0s}}),
                    "whorl: runtime_options::stalls.threshold is not positive");
  CHECK_THROWS_WITH(runtime({.stalls = {.min_interval = -1s}}),
                    "whorl: runtime_options::stalls.min_interval is negative");
}

}  // namespace
}  // namespace app
