#pragma once

#include <whorl/core/frame_pool.hpp>
#include <whorl/core/job.hpp>
#include <whorl/core/priority.hpp>
#include <whorl/sched/fork_deque.hpp>

#include <atomic>

namespace whorl::detail {

/// A computation whose turn is over, as one job. Left in the deque, its forks would be buried under
/// the next computation's; queued one by one, they would all start, and memory would explode.
class fork_bundle : public job, public pooled {
 public:
  /// Empties `forks`. Gives a job that stands for those and for `youngest`, which may be null: the
  /// job itself if there is only one, and null if there is none. Throws `std::bad_alloc` having
  /// taken nothing. A bundle counts itself in `census` for as long as it lives.
  static job* pack(fork_deque& forks, job* youngest, std::atomic<unsigned>& census);

  /// Refills `forks` from a bundle, which it takes over, and gives the fiber to go on with.
  static job& unpack(job& packed, fork_deque& forks) noexcept;

  /// That of a fiber, or of the youngest in a bundle.
  static priority priority_of(const job& either) noexcept;

  ~fork_bundle() { census_->fetch_sub(1, std::memory_order_relaxed); }

  /// For a task dump.
  [[nodiscard]] const job_list& contents() const noexcept { return youngest_first_; }

 private:
  // Relaxed: the count is only a hint.
  explicit fork_bundle(std::atomic<unsigned>& census) noexcept
      : job{step::unbundle}, census_{&census} {
    census.fetch_add(1, std::memory_order_relaxed);
  }

  std::atomic<unsigned>* census_;
  job_list youngest_first_;
  priority level_ = priority::normal;
};

}  // namespace whorl::detail
