#include <whorl/time/interval.hpp>

#include <whorl/time/sleep.hpp>

namespace whorl {

fallible<clock::time_point> interval::tick() {
  outcome<> slept = co_await attempt(sleep_until(next_));
  if (!slept) {
    co_return slept.take_error();
  }
  clock::time_point due = next_;
  if (const clock::duration late = clock::now() - due; late >= period_) {
    if (policy_ == missed_ticks::skip) {
      due += late - late % period_;
    } else if (policy_ == missed_ticks::delay) {
      due += late;
    }
  }
  next_ = detail::later_by(due, period_);
  co_return due;
}

}  // namespace whorl
