#include <whorl/time/backoff.hpp>

#include <whorl/base/contract.hpp>
#include <whorl/base/random.hpp>
#include <whorl/time/deadline.hpp>

#include <algorithm>
#include <cmath>

namespace whorl::detail {

backoff::backoff(const retry_policy& policy) : left_{policy} {
  expects(policy.attempts >= 1, "retry_policy::attempts must be at least one");
  expects(policy.first_delay.count() >= 0, "retry_policy::first_delay must be zero or more");
  expects(policy.max_delay.count() >= 0, "retry_policy::max_delay must be zero or more");
  expects(policy.multiplier >= 1 && std::isfinite(policy.multiplier),
          "retry_policy::multiplier must be finite and at least one");
  expects(policy.jitter >= 0 && policy.jitter <= 1, "retry_policy::jitter must be from 0 to 1");
}

std::optional<clock::duration> backoff::next_delay() noexcept {
  if (--left_.attempts == 0) {
    return std::nullopt;
  }
  const std::chrono::duration<double> longest = std::min(left_.first_delay, left_.max_delay);
  left_.first_delay = longest * left_.multiplier;
  const clock::duration delay = clamp_duration(longest * (1 - left_.jitter * random_fraction()));
  const std::optional<clock::time_point> deadline = current_deadline();
  if (deadline && later_by(clock::now(), delay) >= *deadline) {
    return std::nullopt;
  }
  return delay;
}

}  // namespace whorl::detail
