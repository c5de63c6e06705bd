#include <whorl/runtime/runtime.hpp>

#include "io/make_drivers.hpp"
#include "sched/scheduler.hpp"

#include <fmt/format.h>

#include <cstdio>
#include <thread>

namespace whorl {
namespace {

void print_failure(const std::exception_ptr& error) noexcept {
  try {
    std::rethrow_exception(error);
  } catch (const std::exception& thrown) {
    std::fprintf(stderr, "whorl: unhandled error in a task: %s\n", thrown.what());
  } catch (...) {
    std::fputs("whorl: unhandled error in a task: not a std::exception\n", stderr);
  }
}

/// The user's handler, or the default, in a form that cannot throw.
std::shared_ptr<const error_handler> make_error_sink(error_handler handler) {
  if (!handler) {
    return std::make_shared<const error_handler>(print_failure);
  }
  return std::make_shared<const error_handler>(
      [handler = std::move(handler)](const std::exception_ptr& error) noexcept {
        try {
          handler(error);
        } catch (...) {
          print_failure(std::current_exception());
        }
      });
}

}  // namespace

runtime::runtime(runtime_options options)
    : runtime{options, make_error_sink(std::move(options.on_error))} {}

runtime::runtime(const runtime_options& options,
                 const std::shared_ptr<const error_handler>& on_error)
    : scheduler_{std::make_unique<detail::scheduler>(
          detail::make_drivers(options.workers != 0 ? options.workers
                                                    : std::thread::hardware_concurrency()),
          on_error, options.blocking)},
      root_{*scheduler_, on_error} {}

runtime::~runtime() {
  detail::invariant(detail::worker::current(*scheduler_) == nullptr,
                    "a runtime was destroyed by one of its own tasks");
  root_.cancel();
  root_.close();
  root_.join();
}

}  // namespace whorl
