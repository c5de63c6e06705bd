#pragma once

// The threads that are allowed to block. One mutex guards everything.
//
// While jobs are queued, one thread at a time is *summoned*: woken if any is idle, and else
// started. When it arrives it takes a job and, if more are left, summons the next. So every job
// soon has a thread of its own if they all block, while a burst of short ones is done by a few
// threads.
//
// An idle thread is chosen under the mutex, and signalled after it, or it would wake only to wait
// for that. It does not go on without the signal, so it cannot retire under its summoner's hand.

#include <whorl/base/intrusive_list.hpp>
#include <whorl/sched/blocking_job.hpp>
#include <whorl/sched/blocking_options.hpp>

#include "base/thread_signal.hpp"

#include <cstddef>
#include <list>
#include <mutex>
#include <system_error>
#include <thread>

namespace whorl::detail {

class blocking_pool {
 public:
  struct census {
    std::size_t threads;
    std::size_t queued;
  };

  /// Starts the minimum of threads. Throws `std::system_error`.
  explicit blocking_pool(const blocking_options& options);
  blocking_pool(const blocking_pool&) = delete;
  blocking_pool& operator=(const blocking_pool&) = delete;
  ~blocking_pool() { stop(); }

  [[nodiscard]] std::error_code add(blocking_job& added) noexcept;
  bool remove(blocking_job& removed) noexcept;

  /// Joins the threads. No job may be left.
  void stop() noexcept;

  [[nodiscard]] census count() const noexcept;

  /// Whether the caller is one of this pool's threads.
  [[nodiscard]] bool owns_this_thread() const noexcept { return of_this_thread_ == this; }

 private:
  struct member : list_node {
    std::thread thread;
    thread_signal called;
    bool is_summoned = true;
  };
  using roster = std::list<member>;

  // These three are called with the mutex held.
  /// Gives the thread to signal, if it has chosen an idle one.
  [[nodiscard]] member* summon() noexcept;
  std::error_code try_start_member() noexcept;
  void start_member();

  void serve(roster::iterator self) noexcept;
  /// Locks. False if the thread is to end.
  bool await_summons(member& self, std::unique_lock<std::mutex>& lock) noexcept;

  static inline constinit thread_local const blocking_pool* of_this_thread_ = nullptr;

  blocking_options options_;
  mutable std::mutex mutex_;
  intrusive_list<blocking_job> queue_;
  std::size_t queued_ = 0;
  roster members_;
  /// The last to become idle comes first, so that the others can time out.
  intrusive_list<member> idle_;
  std::size_t summoned_ = 0;
  bool is_stopping_ = false;
  /// A thread cannot join itself, so each one that retires joins the one before.
  std::thread last_retired_;
};

}  // namespace whorl::detail
