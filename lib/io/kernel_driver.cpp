#include "io/kernel_driver.hpp"

#include "base/futex.hpp"

#include <algorithm>
#include <cerrno>
#include <mutex>
#include <utility>

namespace whorl::detail {

void kernel_driver::submit(request& fresh) noexcept {
  const std::lock_guard lock{lock_};
  admit(fresh);
  if (!settled_.empty()) {
    deliver();
  }
}

void kernel_driver::admit(request& fresh) noexcept {
  if (heir_ != nullptr) [[unlikely]] {
    heir_->post(fresh);
    return;
  }
  count(1);
  if (fresh.enter(*this)) [[likely]] {
    start(fresh);
  } else {
    settled_.add(fresh, -ECANCELED);
  }
}

void kernel_driver::deliver() noexcept {
  while (request* const done = settled_.take()) {
    count(-1);
    const bool was_cancelled = done->leave();
    if (was_cancelled) [[unlikely]] {
      read_inbox();  // The request may be in there, and is about to go.
    }
    // A request that was stopped, and not by its task, did nothing and starts again.
    const bool was_displaced = !was_cancelled && done->was_stopped();
    if (request* const next = was_displaced ? done : done->complete()) {
      admit(*next);
    }
  }
}

void kernel_driver::poll() noexcept {
  // Relaxed: a letter that is missed here is seen by the next call, or by `wait`.
  if (inbox_.load(std::memory_order_relaxed) == nullptr && !may_have_news()) {
    return;
  }
  if (const std::unique_lock lock{lock_, std::try_to_lock}) {
    advance(at_once);
  }
}

// An interrupter and a sleeper each exchange `activity_`, so one of them sees the other: either the
// sleeper does not block, or the interrupter rings. Being sequentially consistent, the exchanges
// also show the sleeper all that the interrupter did before.
void kernel_driver::wait(clock::time_point deadline) noexcept {
  const std::lock_guard lock{lock_};
  if (in_flight() == 0 && deadline == clock::time_point::max()) {
    doze();
    return;
  }
  const bool was_interrupted = activity_.exchange(activity::asleep) == activity::interrupted;
  advance(was_interrupted ? at_once : deadline);
  activity_.exchange(activity::awake);
}

void kernel_driver::doze() noexcept {
  // A letter's interruption may have been spent on the wait before.
  if (activity_.exchange(activity::dozing) != activity::interrupted && inbox_.load() == nullptr) {
    futex_wait(&activity_, static_cast<std::uint32_t>(activity::dozing));
  }
  activity_.exchange(activity::awake);
  if (inbox_.load() != nullptr) {
    advance(at_once);
  }
}

void kernel_driver::interrupt() noexcept {
  const activity before = activity_.exchange(activity::interrupted);
  if (before == activity::asleep) {
    watched_.ring_doorbell();
  } else if (before == activity::dozing) {
    futex_wake(&activity_);
  }
}

void kernel_driver::advance(clock::time_point deadline) noexcept {
  read_inbox();
  // A ring that filled up just now has been emptied, perhaps of the doorbell's event. Whoever rang
  // has set `activity_` first, and nobody will ring again.
  const bool may_block = settled_.empty() && activity_.load() != activity::interrupted;
  exchange(may_block ? deadline : at_once);
  deliver();
}

void kernel_driver::post(request& fresh) noexcept {
  fresh.progress = request::stage::posted;
  send_to_owner(fresh);
}

void kernel_driver::cancel(request& unwanted) noexcept {
  send_to_owner(unwanted);
}

void kernel_driver::send_to_owner(request& letter) noexcept {
  // The stack is only ever taken whole, so an address that comes back does no harm.
  letter.next_posted = inbox_.load();
  while (!inbox_.compare_exchange_weak(letter.next_posted, &letter)) {
  }
  interrupt();
}

void kernel_driver::read_inbox() noexcept {
  for (request* rest = inbox_.load() != nullptr ? inbox_.exchange(nullptr) : nullptr;
       rest != nullptr;) {
    request& letter = *std::exchange(rest, rest->next_posted);
    if (letter.progress == request::stage::posted) {
      admit(letter);
    } else {
      abort(letter);
    }
  }
}

void kernel_driver::abort(request& unwanted) noexcept {
  if (unwanted.progress == request::stage::watched) {
    watched_.abort(unwanted);
  }
}

void kernel_driver::hand_over(driver& heir) noexcept {
  const std::lock_guard lock{lock_};
  heir_ = &heir;
  advance(at_once);
  while (in_flight() != 0) {
    abort_all();
    // What the disk is working on cannot be stopped, and may then go on to something that can.
    advance(clock::now() + std::chrono::milliseconds{10});
  }
  heir_ = nullptr;
}

void kernel_driver::count(int change) noexcept {
  in_flight_.store(in_flight() + change, std::memory_order_relaxed);  // Written under the lock.
}

timespec kernel_driver::time_until(clock::time_point deadline) noexcept {
  const clock::time_point now = clock::now();
  const clock::rep left = (std::max(deadline, now) - now).count();
  return {.tv_sec = left / std::nano::den, .tv_nsec = left % std::nano::den};
}

}  // namespace whorl::detail
