#pragma once

#include <whorl/base/clock.hpp>

namespace whorl::detail {

/// One worker's connection to the outside world: where its I/O goes, and where it sleeps.
/// Completions wake their waiters from inside `poll` and `wait`.
class driver {
 public:
  driver() = default;
  driver(const driver&) = delete;
  driver& operator=(const driver&) = delete;
  virtual ~driver() = default;

  /// Hands over what is queued and delivers what has completed, without blocking. It is cheap when
  /// there is nothing to do. The monitor calls it too, for a stalled worker; if another thread is
  /// inside the driver, it may return having done nothing.
  virtual void poll() noexcept = 0;

  /// Owner only. As `poll`, but if nothing has completed it blocks until something does, until
  /// `interrupt`, or until `deadline`, whose maximum means never. It may return early.
  virtual void wait(clock::time_point deadline) noexcept = 0;

  /// Any thread. Ends the current `wait`, or else the next.
  virtual void interrupt() noexcept = 0;
};

}  // namespace whorl::detail
