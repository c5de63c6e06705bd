#include <whorl/sync/rate_limiter.hpp>

#include <whorl/base/contract.hpp>
#include <whorl/time/sleep.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <mutex>

namespace whorl {

rate_limiter::interval rate_limiter::interval_of(std::size_t count, clock::duration period) {
  detail::expects(count != 0 && period != clock::duration::zero(),
                  "a rate_limiter needs a positive count and period");
  return interval{period} / static_cast<double>(count);
}

rate_limiter::rate_limiter(interval per_token, std::size_t burst)
    : per_token_{per_token}, burst_{burst}, tokens_{static_cast<double>(burst)} {
  detail::expects(burst != 0, "a rate_limiter needs a burst of at least 1");
}

fallible<> rate_limiter::acquire(quantity count) {
  refuse_excess(count);
  outcome<semaphore::guard> first = co_await attempt(front_.acquire());
  if (!first) {
    co_return first.take_error();
  }
  for (clock::duration wait = take(count); wait != clock::duration::zero(); wait = take(count)) {
    outcome<> slept = co_await attempt(sleep_for(wait));
    if (!slept) {
      co_return slept.take_error();
    }
  }
  co_return {};
}

bool rate_limiter::try_acquire(quantity count) {
  refuse_excess(count);
  return front_.available() != 0 && take(count) == clock::duration::zero();
}

void rate_limiter::refuse_excess(std::size_t count) const {
  if (count > burst_) {
    detail::throw_usage_error(
        fmt::format("asked for {} tokens of a rate_limiter whose burst is only {}", count, burst_));
  }
}

clock::duration rate_limiter::take(std::size_t count) noexcept {
  const clock::time_point now = clock::now();
  const std::lock_guard held{lock_};
  if (now > filled_at_) {
    tokens_ = std::min(tokens_ + (now - filled_at_) / per_token_, static_cast<double>(burst_));
    filled_at_ = now;
  }
  const double lacking = static_cast<double>(count) - tokens_;
  if (lacking > 0) {
    return std::max(detail::clamp_duration(lacking * per_token_), clock::duration{1});
  }
  tokens_ = -lacking;
  return clock::duration::zero();
}

}  // namespace whorl
