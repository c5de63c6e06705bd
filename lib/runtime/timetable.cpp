#include <whorl/runtime/timetable.hpp>

#include <whorl/time/timeout.hpp>

namespace whorl::detail {

timetable::timetable(clock::duration period, spacing rule, event& shut_down)
    : period_{period}, rule_{rule}, shut_down_{&shut_down}, due_{later_by(clock::now(), period)} {
  expects(period != clock::duration::zero(),
          "the period of a repeated submission must be positive");
}

fallible<bool> timetable::next() {
  if (std::exchange(has_run_, true)) {
    const clock::time_point now = clock::now();
    // At a fixed rate, the times that a slow run has missed are skipped.
    due_ = later_by(rule_ == spacing::fixed_rate ? now - (now - due_) % period_ : now, period_);
  }
  outcome<> waited = co_await attempt(with_deadline(due_, shut_down_->wait()));
  if (waited.is_cancellation()) {
    co_return waited.take_error();
  }
  co_return !shut_down_->is_set();
}

}  // namespace whorl::detail
