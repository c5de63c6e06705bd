#include "sched/outside_queue.hpp"

#include <thread>
#include <utility>

namespace whorl::detail {

void outside_queue::await_pushers() noexcept {
  {
    const std::lock_guard lock{back_.lock};
  }
  while (announcers_.load(std::memory_order_acquire) != 0) {
    std::this_thread::yield();
  }
}

job_list outside_queue::take(kind what, std::size_t most) noexcept {
  job_list batch;
  job_list& from = front_.lists[slot(what)];
  const std::lock_guard lock{front_.lock};
  if (from.empty() && has(what)) {
    const std::lock_guard other_lock{back_.lock};
    std::swap(from, back_.lists[slot(what)]);
  }
  std::atomic<std::size_t>& count = front_.counts[slot(what)];
  std::size_t taken = count.load(std::memory_order_relaxed);  // Written under the lock.
  for (; most != 0 && !from.empty(); --most, ++taken) {
    batch.push_back(*from.pop_front());
  }
  if (!batch.empty()) {
    count.store(taken, std::memory_order_release);  // For `size`.
  }
  return batch;
}

void outside_queue::list(std::vector<job*>& jobs) {
  const std::lock_guard lock{front_.lock};
  const std::lock_guard other_lock{back_.lock};
  for (const end* const each : {&front_, &back_}) {
    for (const job_list& queued : each->lists) {
      queued.list(jobs);
    }
  }
}

}  // namespace whorl::detail
