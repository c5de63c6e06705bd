#pragma once

#include <whorl/base/intrusive_list.hpp>
#include <whorl/core/thread_context.hpp>

#include <functional>

namespace whorl::detail {

/// While this lives, the thread that made it runs tasks, and cancellers can raise its attention.
/// Make it in the function that holds the run loop.
class worker_registration : public list_node {
 public:
  worker_registration(worker_hooks& hooks, fork_deque& forks, timer_wheel& timers,
                      driver& io) noexcept;
  worker_registration(const worker_registration&) = delete;
  worker_registration& operator=(const worker_registration&) = delete;
  ~worker_registration();

  /// Raises the flag of every worker in the process. A canceller cannot ask for those of one
  /// runtime, as the runtime may end at any moment.
  static void raise_attention_everywhere() noexcept;

  /// Raises the flag of one worker, unless that has ended; or, if it is unknown, of all.
  static void raise_attention_of(worker_number which) noexcept;

  /// Visits every worker in the process. None ends during the call.
  static void for_each(const std::function<void(const thread_context&)>& visit);

 private:
  friend struct anatomy;

  static intrusive_list<worker_registration> registry_;

  thread_context* thread_;
};

}  // namespace whorl::detail
