#pragma once

// glibc's malloc gives back only the top of a heap, so a server would stay as large as its worst
// burst made it. This counts connections, and has the heap trimmed when most of them have gone.
//
// The counts are relaxed: they guard no data, and a stale one only moves a trim. The event is reset
// before the trim, so no ebb is missed.

#include <whorl/core/task.hpp>
#include <whorl/net/serve.hpp>
#include <whorl/sync/event.hpp>

#include <atomic>
#include <cstddef>
#include <memory>

namespace whorl::detail {

class ebb_watch {
 public:
  /// Counts a connection for as long as the result lives.
  [[nodiscard]] std::unique_ptr<ebb_watch, ebb_leaver> enter() noexcept;

  /// Runs until it is cancelled. It has no timer while the number of connections holds.
  task<> trim_after_each_ebb();

 private:
  friend ebb_leaver;

  std::atomic<std::size_t> open_{0};
  /// The most that have been open since the last trim.
  std::atomic<std::size_t> peak_{0};
  event has_ebbed_;
};

}  // namespace whorl::detail
