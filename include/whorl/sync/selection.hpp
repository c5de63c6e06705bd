#pragma once

// How `select` chooses. It tries the branches in a fresh random order, each under its own lock. If
// none is ready it takes all the locks, in order of address, and tries again. Failing that it joins
// every queue before it lets go of any lock, so it misses nothing, and nobody meets it half way.
// From then on a waker, the timer and a canceller compete to claim one word, and only the winner
// has any effect.

#include <whorl/base/clock.hpp>
#include <whorl/sched/timer.hpp>
#include <whorl/sync/wait_queue.hpp>

#include <cstddef>
#include <cstdint>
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
    /// The index of the branch that is tried at this one's place in the order.
    std::uint32_t drawn = 0;
    queue_entry* entry = nullptr;
    /// How long a timer has to go.
    clock::duration remaining{};
  };

  selection() = default;
  selection(selection&& /*unstarted*/) noexcept : selection{} {}

  /// As `waiter::begin`. The branches, each `drawn` as itself, must last until the wait is over.
  bool begin(waiter& sleeper, std::span<branch> branches) noexcept;

  /// As `waiter::withdraw`.
  bool withdraw() noexcept;

  /// Leaves the branches that lost, and gives the index of the one that won.
  std::size_t conclude() noexcept {
    const branch* const winner = chosen_at_once_ != nullptr ? chosen_at_once_ : &conclude_wait();
    return static_cast<std::size_t>(winner - branches_.data());
  }

 private:
  const branch* try_one_by_one() noexcept;
  const branch* try_all_or_join() noexcept;
  branch* next_to_lock(const wait_lock* after) noexcept;
  const branch* try_all(wait_lock::guard& held) noexcept;
  const branch& conclude_wait() noexcept;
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
