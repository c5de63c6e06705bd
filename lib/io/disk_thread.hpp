#pragma once

#include <whorl/core/fallible.hpp>
#include <whorl/sched/blocking.hpp>
#include <whorl/sync/semaphore.hpp>

namespace whorl::detail {

/// A permit for each thread that may wait for a disk at once. Without this, a thousand tasks that
/// each open a cold file would bring in as many threads as the pool allows.
semaphore& disk_thread_permits();

/// As `blocking`, for a `job` that gives an `outcome<T>`.
template <class Job, class T = typename blocking_result_t<Job>::value_type>
fallible<T> on_disk_thread(Job job) {
  auto permit = co_await whorl::attempt(disk_thread_permits().acquire());
  if (!permit) {
    co_return permit.take_error();
  }
  auto done = co_await whorl::attempt(whorl::blocking(job));
  if (!done) {
    co_return done.take_error();
  }
  co_return std::move(*done);
}

}  // namespace whorl::detail
