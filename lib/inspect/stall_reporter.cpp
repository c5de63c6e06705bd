#include "inspect/stall_reporter.hpp"

#include "inspect/symbols.hpp"
#include "inspect/task_tree.hpp"
#include "sched/threads.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <exception>
#include <utility>

namespace whorl {

std::string to_string(const stall& report) {
  return fmt::format(
      "a task has held a worker for {}, {}: {}{}", detail::describe_duration(report.held_for),
      report.is_blocked ? "blocked" : "computing",
      report.task.frames.empty() ? "its name is unknown" : to_string(report.task),
      report.unreported != 0 ? fmt::format(" ({} more went unreported)", report.unreported) : "");
}

namespace detail {

stall_reporter::stall_reporter(stall_options options,
                               std::shared_ptr<const error_handler> on_error) noexcept
    : options_{std::move(options)}, on_error_{std::move(on_error)} {}

void stall_reporter::finish() noexcept {
  if (courier_.joinable()) {
    courier_.join();
  }
}

void stall_reporter::worker_stalled(const thread_context& worker, clock::duration held_for,
                                    bool is_blocked) noexcept {
  if (held_for < options_.threshold) {
    is_reported_.erase(&worker);
    return;
  }
  try {
    consider(worker, held_for, is_blocked);
  } catch (const std::exception&) {  // Out of memory or threads; the next interval may do better.
    is_delivering_ = false;
  }
}

void stall_reporter::consider(const thread_context& worker, clock::duration held_for,
                              bool is_blocked) {
  // A worker that is between tasks, and silent, has lost its processor. No task is to blame.
  if (worker.entered.load(std::memory_order_relaxed) == nullptr) {
    return;
  }
  const auto [entry, is_new] = is_reported_.try_emplace(&worker, false);
  bool& is_reported = entry->second;
  if (is_new) {
    ++unreported_;
  }
  const clock::time_point now = clock::now();
  if (is_reported || now < next_allowed_ || is_delivering_) {
    return;
  }
  running_task task = look_at(worker);
  if (task.entered == 0) {
    return;
  }
  append_owners(task.frames, task.entered);

  // A stall that is reported late has been counted in an earlier report.
  const stall report{.task = {},
                     .held_for = held_for,
                     .is_blocked = is_blocked,
                     .unreported = std::max<std::size_t>(unreported_, 1) - 1};
  next_allowed_ = later_by(now, options_.min_interval);
  finish();
  is_delivering_ = true;
  courier_ = start_thread(
      "whorl-stall", [this, report, frames = std::move(task.frames)] { deliver(report, frames); });
  is_reported = true;
  unreported_ = 0;
}

void stall_reporter::deliver(stall report, const chain& frames) noexcept {
  try {
    report.task = name_chain(frames);
    if (options_.on_stall) {
      options_.on_stall(report);
    } else {
      std::fprintf(stderr, "whorl: %s\n", to_string(report).c_str());
    }
  } catch (...) {
    (*on_error_)(std::current_exception());
  }
  is_delivering_ = false;
}

}  // namespace detail
}  // namespace whorl
