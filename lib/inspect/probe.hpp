#pragma once

#include "core/observer.hpp"

namespace whorl::detail {

/// The observer that freezes and traces share. It is installed while any of them has it on.
class probe final : observer {
 public:
  static void switch_on() noexcept;
  static void switch_off() noexcept;

 private:
  void run(fiber& ready) noexcept override;
  void wait_began(const fiber& parking, const waiter& wait) noexcept override;
  void wait_ended(const fiber& woken) noexcept override;
  void at_gate(job* in_hand) noexcept override;
  [[nodiscard]] bool are_gates_shut() const noexcept override;
  void stole(std::size_t jobs) noexcept override;
};

}  // namespace whorl::detail
