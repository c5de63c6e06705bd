#include <whorl/time/timeout.hpp>

namespace whorl::detail {

timed_enclosure::timed_enclosure(clock::time_point deadline) noexcept : enclosure{"a timeout"} {
  end_at(deadline);
}

timed_enclosure::timed_enclosure(clock::duration limit) noexcept : enclosure{"a timeout"} {
  if (limit == clock::duration::max() || surroundings.limit != nullptr) {
    // An outer timeout gets its date first, since it began first.
    static_cast<void>(deadline_of(surroundings.limit));
    end_at(later_by(clock::now(), limit));
  } else {
    surroundings.limit = this;
    arm_after(limit);
  }
}

void timed_enclosure::end_at(clock::time_point deadline) noexcept {
  if (deadline < deadline_of(surroundings.limit)) {
    surroundings.limit = this;
  }
  arm(deadline);
}

failure timed_enclosure::explain_cancellation(const char* call) noexcept {
  if (is_cancelled_from_within()) {
    return {std::errc::timed_out, call};
  }
  return failure::cancellation();
}

}  // namespace whorl::detail
