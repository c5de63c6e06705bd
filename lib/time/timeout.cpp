#include <whorl/time/timeout.hpp>

#include <algorithm>

namespace whorl::detail {

timed_enclosure::timed_enclosure(clock::time_point deadline) noexcept : enclosure{"a timeout"} {
  surroundings.deadline = std::min(surroundings.deadline, deadline);
  arm(deadline);
}

failure timed_enclosure::explain_cancellation() noexcept {
  if (is_cancelled_from_within()) {
    return {std::errc::timed_out, "with_timeout"};
  }
  return failure::cancellation();
}

}  // namespace whorl::detail
