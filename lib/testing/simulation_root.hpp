#pragma once

#include <whorl/core/group.hpp>
#include <whorl/scope/spawn_group.hpp>

#include "testing/seeded_scheduler.hpp"

#include <string_view>

namespace whorl::detail {

/// The root of a simulation's task tree. It halts the scheduler when it ends.
class simulation_root final : public spawn_group<group> {
 public:
  simulation_root(dispatcher& home, seeded_scheduler& scheduler) noexcept
      : environment_{.home = &home}, scheduler_{&scheduler} {
    open(1, environment_);
  }

  /// Lets the group end once its members have. Call it once.
  void close() noexcept { leave_from_anywhere(); }

  [[nodiscard]] bool has_ended() const noexcept { return has_ended_; }
  [[nodiscard]] bool has_failed() const noexcept { return has_failed_; }

  /// Cancels every group in the tree, shields included, while no task runs. False if all were
  /// cancelled already.
  bool cancel_through_shields();

  [[nodiscard]] std::string_view describe() const noexcept override { return "the simulation"; }

 private:
  void member_failed(failure& /*why*/) noexcept override { has_failed_ = true; }
  void emptied() noexcept override {
    has_ended_ = true;
    scheduler_->request_halt();
  }
  // Nobody awaits the root.
  bool begin() noexcept override { return false; }

  environment environment_;
  seeded_scheduler* scheduler_;
  bool has_ended_ = false;
  bool has_failed_ = false;
};

}  // namespace whorl::detail
