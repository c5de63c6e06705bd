#pragma once

#include <whorl/sync/semaphore.hpp>

#include <cstddef>
#include <limits>
#include <optional>

namespace whorl {

/// A lock for one writer or many readers, given in the order in which it was asked for, so neither
/// side starves. A reader waits behind a waiting writer, so do not ask for it twice. Any thread may
/// use it. Destroying it while it is held or tasks wait aborts with a message.
class shared_mutex {
 public:
  /// Holds the lock, in either way, until it ends or is released.
  using guard = semaphore::guard;

  /// Waits until nobody else holds it, and gives a `guard`. Cancelling it throws `cancelled`, and
  /// takes nothing.
  [[nodiscard]] semaphore::acquire_operation lock() { return shares_.acquire(all_shares); }

  /// As `lock`, but beside other readers.
  [[nodiscard]] semaphore::acquire_operation lock_shared() { return shares_.acquire(); }

  /// As `lock`, but gives nothing where that would wait.
  [[nodiscard]] std::optional<guard> try_lock() { return shares_.try_acquire(all_shares); }

  /// As `lock_shared`, but gives nothing where that would wait.
  [[nodiscard]] std::optional<guard> try_lock_shared() { return shares_.try_acquire(); }

 private:
  static constexpr std::size_t all_shares = std::numeric_limits<std::size_t>::max();

  semaphore shares_{all_shares, "a shared_mutex"};
};

}  // namespace whorl
