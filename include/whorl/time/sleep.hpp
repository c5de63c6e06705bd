#pragma once

#include <whorl/base/clock.hpp>
#include <whorl/core/operation.hpp>
#include <whorl/core/task.hpp>
#include <whorl/sched/timer.hpp>

#include <chrono>
#include <string_view>

namespace whorl {
namespace detail {

class sleep_until_operation : public operation<>, protected timer {
 public:
  explicit sleep_until_operation(clock::time_point deadline) noexcept : timer{deadline} {}

  [[nodiscard]] std::string_view describe() const noexcept final;

  /// How long the sleep would last if it began now.
  [[nodiscard]] clock::duration remaining() const noexcept {
    const clock::time_point now = clock::now();
    return deadline() > now ? deadline() - now : clock::duration::zero();
  }

 protected:
  bool begin() noexcept override;
  bool withdraw() noexcept final;
  outcome<> finish() final;
  void expire() noexcept final;
};

/// Until it begins, the deadline holds the length of the sleep.
class sleep_for_operation final : public sleep_until_operation {
 public:
  explicit sleep_for_operation(clock::duration length) noexcept
      : sleep_until_operation{clock::time_point{length}} {}

  [[nodiscard]] clock::duration remaining() const noexcept { return deadline().time_since_epoch(); }

 private:
  bool begin() noexcept override;
};

}  // namespace detail

/// Suspends the task for at least `length`, counted from the await. A length that is not positive
/// does not wait, and one that overflows never ends. Cancelling it throws `cancelled`.
template <class Rep, class Period>
[[nodiscard]] detail::sleep_for_operation sleep_for(
    std::chrono::duration<Rep, Period> length) noexcept {
  return detail::sleep_for_operation{detail::clamp_duration(length)};
}

/// Suspends the task until `deadline` or later. Cancelling it throws `cancelled`.
template <class Duration>
[[nodiscard]] detail::sleep_until_operation sleep_until(
    std::chrono::time_point<std::chrono::steady_clock, Duration> deadline) noexcept {
  return detail::sleep_until_operation{detail::clamp_time(deadline)};
}

task<> sleep_for(...) = delete;    // Pass a std::chrono duration, such as 100ms.
task<> sleep_until(...) = delete;  // Pass a steady time, such as whorl::clock::now() + 5s.

}  // namespace whorl
