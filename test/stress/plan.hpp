#pragma once

// A program is a tree of plans. Each plan rolls for an activity, which may await further plans, its
// *parts*. The seed fixes the tree, though not how much of it runs before it is cancelled.
//
// Every activity ends by itself, with no timeout to hide a lost wake-up. The exception is a
// *doomed* plan, which something that does end is sure to cancel: it may wait for ever, so a
// cancellation that goes astray is a hang too.

#include <whorl/core/task.hpp>

#include "stress/dice.hpp"
#include "stress/world.hpp"

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace whorl::stress {

/// What a plan gives when it completes: its own seed, so a result that is mixed up shows.
using receipt = std::uint64_t;

class plan : public dice {
 public:
  /// A root. `fuel` bounds the number of plans in its tree.
  plan(world& shared, receipt seed, std::size_t fuel) noexcept
      : dice{seed}, world_{&shared}, seed_{seed}, fuel_{fuel} {}
  plan(plan&& unstarted) noexcept;
  ~plan();

  /// The part at `index` of `count`, which must not outlive this plan. Any thread may call this.
  [[nodiscard]] plan part(std::size_t index = 0, std::size_t count = 1) noexcept;

  /// As `part()`, but it may outlive this plan, whose cancellation does not reach it.
  [[nodiscard]] plan offshoot(std::size_t fuel) noexcept;

  [[nodiscard]] plan doomed(bool is_doomed = true) && noexcept;

  /// It runs under the lock at `index`. It is not doomed, as its canceller may want that lock.
  [[nodiscard]] plan under_lock(std::size_t index) && noexcept;

  void check_receipt(receipt given, std::size_t index = 0) const noexcept;

  [[nodiscard]] world& shared() const noexcept { return *world_; }
  [[nodiscard]] receipt seed() const noexcept { return seed_; }
  [[nodiscard]] std::size_t fuel() const noexcept { return fuel_; }
  [[nodiscard]] bool is_doomed() const noexcept { return is_doomed_; }
  /// The first lock that it may take.
  [[nodiscard]] std::size_t first_lock() const noexcept { return first_lock_; }

 private:
  [[nodiscard]] receipt seed_of(std::size_t index) const noexcept {
    return dice{seed_ * 31 + index + 1}.roll();
  }

  world* world_;
  receipt seed_;
  std::size_t fuel_;
  std::size_t first_lock_ = 0;
  bool is_doomed_ = false;
  plan* whole_ = nullptr;
  tally live_parts_;
};

/// Does what the plan says. Throws `planned_error` or `cancelled`.
task<receipt> follow(plan self);

/// Follows the part at `index`, and checks its receipt.
task<> follow_part(plan& self, std::size_t index = 0, std::size_t count = 1);

/// True if `work` completed, and false if a timeout cut it short after a moment.
task<bool> within_a_moment(dice& chance, task<> work);

/// Lets time pass, in one of many ways.
task<> dawdle(dice& chance);

/// Now and then, takes a spin lock so often in a row that it becomes biased to this worker.
void perhaps_bias(dice& chance, std::invocable auto take_lock) {
  const std::size_t times = chance.one_in(8) ? detail::biased_lock::first_streak + 2 : 0;
  for (std::size_t i = 0; i < times; ++i) {
    static_cast<void>(take_lock());
  }
}

using activity = task<> (*)(plan& self);

// structure.cpp
task<> in_sequence(plan& self);
task<> join_fixed(plan& self);
task<> join_range(plan& self);
task<> join_frameless(plan& self);
task<> join_partly_ready(plan& self);
task<> work_through(plan& self);
task<> hold_race(plan& self);
task<> hold_first_ok(plan& self);
task<> open_scope(plan& self);
task<> time_out(plan& self);
task<> limit_generously(plan& self);
task<> raise_shield(plan& self);
task<> change_priority(plan& self);
task<> catch_errors(plan& self);
task<> submit_inside(plan& self);
task<> visit_neighbour(plan& self);

// leaves.cpp
task<> pass_time(plan& self);
task<> throw_error(plan& self);
task<> compute(plan& self);
task<> call_blocking(plan& self);
task<> signal_event(plan& self);
task<> await_doom(plan& self);

// locks.cpp
task<> hold_lock(plan& self);
task<> contend(plan& self);
task<> overask(plan& self);
task<> take_turns(plan& self);

// channels.cpp
task<> run_pipeline(plan& self);
task<> use_post(plan& self);
task<> pass_reply(plan& self);

// sockets.cpp
task<> converse(plan& self);
task<> close_under_reader(plan& self);

}  // namespace whorl::stress
