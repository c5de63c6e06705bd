#pragma once

#include <whorl/core/as_result.hpp>
#include <whorl/core/yield.hpp>
#include <whorl/runtime/run.hpp>
#include <whorl/scope/scope.hpp>
#include <whorl/scope/when_all.hpp>
#include <whorl/time/sleep.hpp>
#include <whorl/time/timeout.hpp>

#include "support/catch.hpp"
#include "support/schedule.hpp"

#include <atomic>
#include <chrono>
#include <cstddef>
#include <exception>
#include <functional>
#include <mutex>
#include <stdexcept>
#include <string>
#include <vector>

namespace whorl::test {

using namespace std::chrono_literals;

/// Has the enclosing test case run with 1, 2 and 8 workers. Call it once in a test case.
runtime_options each_worker_count();

/// Waits until it is cancelled.
inline auto forever() {
  return sleep_for(clock::duration::max());
}

/// Throws `std::runtime_error(message)`.
task<> fail_with(std::string message);

/// Yields until `count` is at least `wanted`.
task<> yield_until(const std::atomic<int>& count, int wanted);

/// Counts itself, for as long as it lives.
class counted {
 public:
  explicit counted(std::atomic<int>& live) noexcept : live_{&live} { ++*live_; }
  counted(const counted& other) noexcept : counted{*other.live_} {}
  counted& operator=(const counted&) = delete;
  ~counted() { --*live_; }

 private:
  std::atomic<int>* live_;
};

/// An error handler that keeps the messages.
class error_log {
 public:
  error_handler handler();
  std::vector<std::string> messages();

 private:
  std::mutex mutex_;
  std::vector<std::string> messages_;
};

/// The code of the `std::system_error` that `action` throws; empty if it throws none.
std::error_code code_thrown_by(const std::function<void()>& action);

/// Runs `mistake` in a child process, and gives what that printed if it aborted, or else nothing.
/// No runtime may exist when this is called.
std::string abort_message_of(const std::function<void()>& mistake);

}  // namespace whorl::test
