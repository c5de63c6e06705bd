#include "testing/interrupter.hpp"

#include <whorl/testing/cancellation.hpp>

#include "testing/simulation.hpp"

#include <utility>

namespace whorl::detail {

interruptible_enclosure::~interruptible_enclosure() {
  if (simulation* const running = simulation::current()) {
    running->interruptions().forget(*this);
  }
}

void interrupter::fiber_moves(const fiber& running) noexcept {
  if (points_left_ == 0) {
    return;
  }
  for (const fiber* each = &running; each != nullptr; each = each->parent().owner()) {
    moving_ = dynamic_cast<interruptible_enclosure*>(&each->parent());
    if (moving_ != nullptr) {
      count(*moving_);
      return;
    }
  }
}

void interrupter::fiber_stopped() noexcept {
  if (group* const victim = std::exchange(moving_, nullptr);
      victim != nullptr && points_left_ != 0) {
    count(*victim);
  }
}

void interrupter::forget(const group& ended) noexcept {
  if (moving_ == &ended) {
    moving_ = nullptr;
  }
}

void interrupter::count(group& victim) noexcept {
  if (--points_left_ == 0) {
    has_cancelled_ = true;
    victim.cancel();
  }
}

}  // namespace whorl::detail
