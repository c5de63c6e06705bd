#pragma once

// How `select` chooses. It takes the locks of all its branches, in order of address, and tries the
// branches in a fresh random order. If none is ready it joins every queue before it lets go of any
// lock, so it misses nothing, and nobody meets it half way. From then on a waker, the timer and a
// canceller compete to claim one word, and only the winner has any effect.

#include <whorl/base/clock.hpp>
#include <whorl/sched/timer.hpp>
#include <whorl/sync/wait_queue.hpp>

#include <cstddef>
#include <optional>
#include <span>

namespace whorl::detail {

/// The part of a `select` that does not depend on its types.
class selection final : timer {
 public:
  struct branch {
    enum class kind : unsigned char { absent, queued, timer, fallback };

    kind is = kind::absent;
    /// Set if it took a lock of its own.
    std::optional<biased_lock::entrance> entrance{};
    /// Its place among the arguments.
    std::size_t index = 0;
    queue_entry* entry = nullptr;
    clock::time_point due{};
  };

  selection() = default;
  selection(selection&& /*unstarted*/) noexcept : selection{} {}

  /// As `waiter::begin`. The branches, which it reorders, must last until the wait is over.
  bool begin(waiter& sleeper, std::span<branch> branches, clock::time_point now) noexcept;

  /// As `waiter::withdraw`.
  bool withdraw() noexcept;

  /// Leaves the branches that lost, and gives the index of the one that won.
  std::size_t conclude() noexcept;

 private:
  static wait_lock* lock_of(const branch& of) noexcept;

  void lock_all_but_first() noexcept;
  void unlock_all_but_first() noexcept;
  const branch* try_each(clock::time_point now, wait_lock::guard& held) noexcept;
  void join_all() noexcept;
  void leave_all() noexcept;
  void expire() noexcept override;

  waiter* sleeper_ = nullptr;
  std::span<branch> branches_;
  const branch* chosen_at_once_ = nullptr;
  const branch* first_timer_ = nullptr;
  /// Claimed with the address of an entry, with `first_timer_`, or by a canceller with `this`.
  select_verdict verdict_{nullptr};
};

}  // namespace whorl::detail
