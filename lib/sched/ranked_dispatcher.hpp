#pragma once

#include <whorl/core/environment.hpp>
#include <whorl/core/priority.hpp>

namespace whorl::detail {

class scheduler;

/// The scheduler, as fibers of high or background priority see it.
class ranked_dispatcher final : public dispatcher {
 public:
  ranked_dispatcher(scheduler& home, priority level) noexcept : home_{&home}, level_{level} {}

  void make_ready(fiber& woken) noexcept override;
  void launch(fiber& spawned) noexcept override;
  void report(failure orphan) noexcept override;
  blocking_pool* blocking_threads() noexcept override;
  [[nodiscard]] priority level() const noexcept override { return level_; }
  dispatcher& at(priority level) noexcept override;

 private:
  scheduler* home_;
  priority level_;
};

}  // namespace whorl::detail
