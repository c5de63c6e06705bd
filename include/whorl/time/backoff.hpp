#pragma once

#include <whorl/base/clock.hpp>

#include <chrono>
#include <cstddef>
#include <optional>

namespace whorl {

/// How often `retry` tries, and how long it waits in between.
struct retry_policy {
  /// The most attempts to make, the first included. At least one.
  std::size_t attempts = 5;

  /// The wait after the first failure, before jitter.
  std::chrono::duration<double> first_delay = std::chrono::milliseconds{100};

  /// No wait is longer than this.
  std::chrono::duration<double> max_delay = std::chrono::seconds{10};

  /// Each wait is this many times the one before. At least one.
  double multiplier = 2;

  /// Each wait is cut by a random part of itself, up to this fraction, so that clients that failed
  /// together do not come back together. From zero to one.
  double jitter = 0.5;
};

namespace detail {

/// The waits of one `retry`.
class backoff {
 public:
  /// Throws `usage_error`, naming the field, for a policy that makes no sense.
  explicit backoff(const retry_policy& policy);

  /// The wait before the next attempt. Empty if the attempts are used up, or if the wait would
  /// reach the running task's deadline.
  std::optional<clock::duration> next_delay() noexcept;

 private:
  /// What is left of the policy: `first_delay` is the next wait.
  retry_policy left_;
};

}  // namespace detail
}  // namespace whorl
