#pragma once

#include <whorl/core/failure.hpp>
#include <whorl/inspect/stall.hpp>

#include "inspect/chain.hpp"
#include "sched/stall_listener.hpp"

#include <atomic>
#include <memory>
#include <thread>
#include <unordered_map>

namespace whorl::detail {

/// Decides which stalls to report. The monitor only copies a few addresses; finding their names and
/// calling the handler may take long, and are left to a thread that lasts for one report.
class stall_reporter final : public stall_listener {
 public:
  stall_reporter(stall_options options, std::shared_ptr<const error_handler> on_error) noexcept;
  stall_reporter(const stall_reporter&) = delete;
  stall_reporter& operator=(const stall_reporter&) = delete;
  ~stall_reporter() { finish(); }

  /// Waits for the handler. The monitor must have stopped.
  void finish() noexcept;

  void worker_stalled(const thread_context& worker, clock::duration held_for,
                      bool is_blocked) noexcept override;

 private:
  void consider(const thread_context& worker, clock::duration held_for, bool is_blocked);
  void deliver(stall report, const chain& frames) noexcept;

  stall_options options_;
  std::shared_ptr<const error_handler> on_error_;
  /// For each worker whose latest stall has passed the threshold.
  std::unordered_map<const thread_context*, bool> is_reported_;
  std::size_t unreported_ = 0;
  clock::time_point next_allowed_;
  std::atomic<bool> is_delivering_{false};
  std::thread courier_;
};

}  // namespace whorl::detail
