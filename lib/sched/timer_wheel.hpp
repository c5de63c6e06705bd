#pragma once

// A hierarchical timing wheel. Time is counted in ticks of about a microsecond, and read as digits
// in base 64. A timer is on the level of the highest digit in which its tick differs from the
// wheel's, in the slot of its own digit there. That stays true until the wheel reaches the slot and
// sorts its timers into lower levels, so a timer's place can always be computed, and adding and
// removing take constant time.
//
// An *undated* timer waits in a list of its own until the wheel next reads the clock. Most timeouts
// are removed before that, and so cost neither a clock reading nor a place on the wheel.
//
// One lock guards the wheel. Any thread may remove a timer, and the monitor expires those of a
// stalled worker.

#include <whorl/base/clock.hpp>
#include <whorl/base/intrusive_list.hpp>
#include <whorl/base/spin_lock.hpp>
#include <whorl/sched/timer.hpp>

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>

namespace whorl::detail {

class timer_wheel {
 public:
  /// In a simulation a tick is a nanosecond, and timers that are due together have a seeded order.
  enum class timekeeping : bool { real, simulated };

  timer_wheel() noexcept : timer_wheel{timekeeping::real} {}
  explicit timer_wheel(timekeeping kind) noexcept
      : kind_{kind}, tick_bits_{kind == timekeeping::real ? 10U : 0U} {}

  void add(timer& added) noexcept;
  void add_undated(timer& added) noexcept;

  /// Gives every undated timer its deadline.
  void settle() noexcept;

  /// False if the timer is not in the wheel.
  bool remove(timer& removed) noexcept;

  [[nodiscard]] bool is_expiring(const timer& candidate) const noexcept {
    // Acquire: once this is false, all that `expire()` did is visible.
    return expiring_.load(std::memory_order_acquire) == &candidate;
  }

  /// Expires the timers that are due at `now`, earliest first, and no more than `most`.
  void expire(clock::time_point now, std::size_t most = SIZE_MAX) noexcept {
    // Relaxed: the owner sees its own additions, and the monitor looks again soon.
    if (now >= earliest_.load(std::memory_order_relaxed)) {
      expire_due(now, most);
    }
  }

  /// No timer is due before this. The maximum, if there is no timer.
  [[nodiscard]] clock::time_point next_deadline() noexcept;

  /// How many timers are armed. Only for a wheel that no other thread uses.
  [[nodiscard]] std::size_t size() const noexcept { return size_; }

 private:
  using tick = std::uint64_t;
  static constexpr unsigned digit_bits = 6;
  static constexpr unsigned level_count = 11;

  struct slot {
    intrusive_list<timer> timers;
    /// A lower bound, which removals do not raise. It spares the worker a wake-up for each level.
    tick earliest = 0;
  };
  struct ring {
    std::uint64_t occupied = 0;
    std::array<slot, 1U << digit_bits> slots;
  };
  struct place {
    unsigned level;
    unsigned digit;
  };

  [[nodiscard]] tick tick_of_deadline(clock::time_point deadline) const noexcept;
  [[nodiscard]] clock::time_point time_of(tick when) const noexcept;
  [[nodiscard]] place place_of(tick when) const noexcept;
  [[nodiscard]] std::optional<place> first_occupied() const noexcept;
  slot& slot_at(place at) noexcept { return levels_[at.level].slots[at.digit]; }
  void insert(timer& added) noexcept;
  void erase(timer& removed) noexcept;
  void date_undated() noexcept;
  timer* take_due(tick now) noexcept;
  void expire_due(clock::time_point now, std::size_t most) noexcept;
  clock::time_point refresh_earliest() noexcept;

  spin_lock lock_;
  timekeeping kind_;
  unsigned tick_bits_;
  std::atomic<clock::time_point> earliest_{clock::time_point::max()};
  std::atomic<const timer*> expiring_{nullptr};
  tick reached_ = 0;
  std::size_t size_ = 0;
  intrusive_list<timer> undated_;
  std::array<ring, level_count> levels_;
};

}  // namespace whorl::detail
