#pragma once

// Where a callback leaves its result for a task. One of the callback's copies *claims* the slot, by
// being called or by being the last to go; it then writes the result and *publishes* it. A task
// that has been promised that no call will come claims the slot itself. The lock guards the
// waiter and `is_published_`, and orders the result before the task's reading of it.

#include <whorl/base/spin_lock.hpp>
#include <whorl/core/operation.hpp>

#include <atomic>
#include <string_view>

namespace whorl::detail {

class callback_slot {
 public:
  /// Waits until the result is published. It may be cancelled, and made again.
  class wait final : public operation<> {
   public:
    explicit wait(callback_slot& slot) noexcept : slot_{&slot} {}
    [[nodiscard]] std::string_view describe() const noexcept override { return "a callback"; }

   private:
    bool begin() noexcept override;
    bool withdraw() noexcept override;
    outcome<> finish() override { return {}; }

    callback_slot* slot_;
  };

  /// True for the first caller only. Relaxed: it decides who writes, and publishes nothing.
  bool claim() noexcept { return !is_claimed_.exchange(true, std::memory_order_relaxed); }

  /// A hint, since a claim may come at any moment.
  [[nodiscard]] bool is_claimed() const noexcept {
    return is_claimed_.load(std::memory_order_relaxed);
  }

  void publish() noexcept;

 private:
  std::atomic<bool> is_claimed_{false};
  spin_lock lock_;
  bool is_published_ = false;
  waiter* waiting_ = nullptr;
};

}  // namespace whorl::detail
