#pragma once

#include <whorl/base/clock.hpp>
#include <whorl/base/quantity.hpp>
#include <whorl/base/spin_lock.hpp>
#include <whorl/core/fallible.hpp>
#include <whorl/sync/semaphore.hpp>

#include <chrono>
#include <cstddef>

namespace whorl {

/// A bucket that holds up to `burst` tokens, starts full, and gains `count` of them evenly in each
/// `period`. Waiters are served in the order in which they came. Destroying it while tasks wait
/// aborts with a message.
class rate_limiter {
 public:
  /// Throws `usage_error` unless all three are positive. Tokens that come while the bucket is full
  /// are lost, and sleeps end a little late, so give a high rate a millisecond's worth of burst.
  template <class Rep, class Period>
  rate_limiter(quantity count, std::chrono::duration<Rep, Period> period, quantity burst = 1)
      : rate_limiter{interval_of(count, detail::clamp_duration(period)), burst} {}

  /// Waits for `count` tokens, and takes them. Throws `usage_error` if that is more than the
  /// burst. Cancelling it throws `cancelled`, and takes none.
  fallible<> acquire(quantity count = 1);

  /// As `acquire`, but gives false where that would wait. Any thread may call this.
  [[nodiscard]] bool try_acquire(quantity count = 1);

 private:
  using interval = std::chrono::duration<double, std::nano>;

  static interval interval_of(std::size_t count, clock::duration period);
  rate_limiter(interval per_token, std::size_t burst);

  void refuse_excess(std::size_t count) const;

  /// Takes the tokens and gives zero, or says how long it is until they are there.
  clock::duration take(std::size_t count) noexcept;

  interval per_token_;
  std::size_t burst_;
  /// Held by the first waiter, which alone sleeps.
  semaphore front_{1, "a rate_limiter"};

  detail::spin_lock lock_;
  double tokens_;
  clock::time_point filled_at_;
};

}  // namespace whorl
