#pragma once

#include <cstdint>
#include <vector>

namespace whorl::detail {

/// What run queues hold: a fiber or, rarely, a bundle of them.
struct job {
  enum class step : std::uint8_t {
    resume,      ///< Resume the fiber's innermost coroutine.
    start,       ///< Ask the fiber's group to make its coroutine.
    begin_wait,  ///< The fiber stepped aside before an operation: begin that now.
    unbundle,    ///< No fiber, but the forks of a computation that stepped aside.
  };

  explicit job(step first) noexcept : next_step{first} {}

  /// Set only while the job is in a `job_list`.
  job* next_job;
  step next_step;
};

/// A first-in first-out list of jobs that allocates nothing.
class job_list {
 public:
  [[nodiscard]] bool empty() const noexcept { return first_ == nullptr; }

  void push_back(job& added) noexcept {
    added.next_job = nullptr;
    (empty() ? first_ : last_->next_job) = &added;
    last_ = &added;
  }

  void push_front(job& added) noexcept {
    if (empty()) {
      last_ = &added;
    }
    added.next_job = first_;
    first_ = &added;
  }

  /// Null if the list is empty.
  job* pop_front() noexcept {
    job* const taken = first_;
    if (taken != nullptr) {
      first_ = taken->next_job;
    }
    return taken;
  }

  /// Adds the jobs to `jobs`, and keeps them.
  void list(std::vector<job*>& jobs) const {
    for (job* each = first_; each != nullptr; each = each->next_job) {
      jobs.push_back(each);
    }
  }

 private:
  job* first_ = nullptr;
  job* last_ = nullptr;
};

}  // namespace whorl::detail
