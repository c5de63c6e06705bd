#pragma once

// The engine of the parallel algorithms: lazy binary splitting. A worker does its piece of the work
// in plain loops, and splits it only when its deque has nothing for thieves and what is left is
// worth a steal. So there is no grain size, one worker never splits, and uneven work is divided
// where it turns out to lie.

#include <whorl/base/spin_lock.hpp>
#include <whorl/core/fallible.hpp>
#include <whorl/core/yield.hpp>
#include <whorl/sched/fork_deque.hpp>
#include <whorl/scope/pace.hpp>
#include <whorl/scope/when_all.hpp>

#include <algorithm>
#include <array>
#include <atomic>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace whorl::detail {

/// A computation that can stop after any few steps, and give part of itself away.
template <class Work>
concept divisible_work = requires(Work& work, std::size_t steps) {
  { work.is_done() } -> std::same_as<bool>;
  // Takes about that many steps, or all that are left.
  work.advance(steps);
  // How many steps `split` would give away.
  { work.surplus() } -> std::same_as<std::size_t>;
  { work.split() } -> std::same_as<Work>;
  // Takes in the result of what was split off, once both are done.
  work.merge(work);
};

enum class work_stop : std::uint8_t { done, must_pause, should_split };

inline bool should_split(std::size_t surplus, std::size_t block) noexcept {
  // Nothing can be given away during a step. So a few steps that are dear, or not yet timed, are
  // all offered first: else eight long ones would not keep eight workers busy.
  constexpr std::size_t few = 256;
  const bool is_urgent = block == 1 && surplus <= few && context.forks->has_thieves();
  return surplus >= block && (is_urgent || context.forks->is_wanted());
}

/// How many steps are taken between two calls of `should_cut_block_short`.
inline constexpr std::size_t work_stride = 256;

/// A block is sized for steps like the last ones. If these prove far dearer, the monitor or a
/// canceller raises the attention flag, in a millisecond or two. A thief should not wait that long.
[[gnu::always_inline]] inline bool should_cut_block_short(std::size_t taken) noexcept {
  if (context.forks->is_wanted() && taken > work_stride) {
    return true;
  }
  // Other runtimes raise the flag too, which must not change the course of a simulation.
  return context.stack_limit.load(std::memory_order_relaxed) == thread_context::attention &&
         !is_simulated();
}

/// Not inlined, so that the loops keep their state in registers and not in a coroutine's frame.
template <divisible_work Work>
[[gnu::noinline]] work_stop work_undisturbed(Work& work, pace& speed) {
  speed.resume();
  do {
    const std::size_t block = speed.block();
    if (should_split(work.surplus(), block)) {
      return work_stop::should_split;
    }
    std::size_t taken = 0;
    do {
      const std::size_t steps = std::min(work_stride, block - taken);
      work.advance(steps);
      if (work.is_done()) {
        if (block == 1) {
          speed.block_ended(1);  // Or pieces of one step would never learn what a step costs.
        }
        return work_stop::done;
      }
      taken += steps;
    } while (taken < block && !should_cut_block_short(taken));
    speed.block_ended(taken);
  } while (!context.needs_attention());
  return work_stop::must_pause;
}

/// `last_block` passes what a finished piece has learnt to those that start later. It is a hint.
template <divisible_work Work>
fallible<> do_piece(Work& work, std::atomic<std::size_t>& last_block) {
  pace speed{last_block.load(std::memory_order_relaxed)};
  while (!work.is_done()) {
    outcome<> going = co_await whorl::attempt(whorl::checkpoint());
    if (!going) {
      co_return std::move(going);
    }
    const work_stop why = work_undisturbed(work, speed);
    if (why != work_stop::must_pause) {
      last_block.store(speed.block(), std::memory_order_relaxed);
    }
    if (why == work_stop::should_split) {
      Work rest = work.split();
      auto joined = co_await whorl::attempt(
          whorl::when_all(do_piece(work, last_block), do_piece(rest, last_block)));
      if (!joined) {
        co_return joined.take_error();
      }
      work.merge(rest);
    }
  }
  co_return {};
}

/// Keeps the first piece, which one worker writes all the time, off the cache lines of the
/// functions that all the others read. A frame is not aligned enough for `alignas`.
template <divisible_work Work>
struct whole_work {
  explicit whole_work(Work all) : piece{std::move(all)} {}

  std::array<std::byte, cache_line> before;
  Work piece;
  std::array<std::byte, cache_line> after;
};

/// Does all of `work`, on as many workers as are free.
template <divisible_work Work>
fallible<> share_out(whole_work<Work>& work) {
  std::atomic<std::size_t> last_block{1};
  co_return co_await whorl::attempt(do_piece(work.piece, last_block));
}

}  // namespace whorl::detail
