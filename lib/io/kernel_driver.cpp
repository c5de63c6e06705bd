#include "io/kernel_driver.hpp"

#include "base/futex.hpp"

#include <algorithm>
#include <cerrno>
#include <limits>
#include <mutex>
#include <utility>

namespace whorl::detail {
namespace {

/// How many deferred reads start together: enough to share a system call, and few enough that their
/// sockets and buffers stay in the cache until they are answered.
constexpr std::size_t full_batch = 32;

/// So that reads go on, however many tasks other events wake.
constexpr std::size_t smallest_batch = 4;

constexpr std::size_t boundless_batch = std::numeric_limits<std::size_t>::max();

/// What a deferred read takes up of a batch.
std::size_t weight_of(const request& read) noexcept {
  return read.is_bulk ? 4 : 1;
}

}  // namespace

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
  in_flight_.add(1);
  if (!fresh.enter(*this)) [[unlikely]] {
    settled_.add(fresh, -ECANCELED);
  } else if (fresh.is_drained || fresh.is_bulk) {
    defer(fresh);
  } else {
    start(fresh);
  }
}

void kernel_driver::defer(request& fresh) noexcept {
  fresh.progress = request::stage::deferred;
  deferred_.push_back(fresh);
  deferred_count_.add(1);
}

void kernel_driver::start_deferred(std::size_t room) noexcept {
  // The count is taken first, since a read that is started may be deferred again.
  for (std::size_t left = deferred_count_.get(); left != 0 && room != 0; --left) {
    request& next = *deferred_.pop_front();
    deferred_count_.add(-1);
    room -= std::min(room, weight_of(next));
    start(next);
  }
}

void kernel_driver::start_plainly(request& fresh) noexcept {
  // A call on a file waits for the disk, which the monitor must never do.
  if (is_relieving_ && fresh.kind == medium::file) [[unlikely]] {
    defer(fresh);
  } else {
    watched_.start(fresh);
  }
}

void kernel_driver::deliver() noexcept {
  while (request* const done = settled_.take()) {
    in_flight_.add(-1);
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

// Relaxed: a letter that is missed here is seen by the next call, or by `wait`.
bool kernel_driver::is_worth_polling() const noexcept {
  return inbox_.load(std::memory_order_relaxed) != nullptr || deferred_count_.get() != 0 ||
         may_have_news();
}

void kernel_driver::poll(std::size_t unserved) noexcept {
  if (is_worth_polling() && (unserved == 0 || !has_just_asked()) && lock_.try_lock()) {
    const std::lock_guard lock{lock_, std::adopt_lock};
    advance(at_once, full_batch - std::min(unserved, full_batch - smallest_batch));
  }
}

void kernel_driver::relieve() noexcept {
  if (is_worth_polling() && lock_.try_lock()) {
    const std::lock_guard lock{lock_, std::adopt_lock};
    is_relieving_ = true;
    read_inbox();
    start_deferred(boundless_batch);
    exchange(at_once);
    deliver();
    is_relieving_ = false;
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
  advance(was_interrupted ? at_once : deadline, full_batch);
  activity_.exchange(activity::awake);
}

void kernel_driver::doze() noexcept {
  // A letter's interruption may have been spent on the wait before.
  if (activity_.exchange(activity::dozing) != activity::interrupted && inbox_.load() == nullptr) {
    futex_wait(&activity_, static_cast<std::uint32_t>(activity::dozing));
  }
  activity_.exchange(activity::awake);
  if (inbox_.load() != nullptr) {
    advance(at_once, full_batch);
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

void kernel_driver::advance(clock::time_point deadline, std::size_t batch) noexcept {
  read_inbox();
  // Reads that find nothing make no work, and must not hold up those behind them.
  do {
    start_deferred(std::exchange(batch, full_batch));
    // The doorbell's event may have been taken already, by an earlier round or because the ring
    // filled up. Whoever rang has set `activity_` first, and nobody will ring again.
    const bool may_block =
        settled_.empty() && deferred_.empty() && activity_.load() != activity::interrupted;
    exchange(may_block ? deadline : at_once);
  } while (settled_.empty() && !deferred_.empty());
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
      withdraw(letter);
    }
  }
}

void kernel_driver::withdraw(request& unwanted) noexcept {
  if (unwanted.progress == request::stage::deferred) {
    deferred_.erase(unwanted);
    deferred_count_.add(-1);
    if (unwanted.kind == medium::file) {
      settled_.add(unwanted, -ECANCELED);
    } else {
      start(unwanted);  // So that bytes that came in time beat a timeout.
    }
  }
  abort(unwanted);
}

void kernel_driver::abort(request& unwanted) noexcept {
  if (unwanted.progress == request::stage::watched) {
    watched_.abort(unwanted);
  }
}

void kernel_driver::hand_over(driver& heir) noexcept {
  const std::lock_guard lock{lock_};
  heir_ = &heir;
  advance(at_once, boundless_batch);
  while (in_flight() != 0) {
    abort_all();
    // What the disk is working on cannot be stopped, and may then go on to something that can.
    advance(clock::now() + std::chrono::milliseconds{10}, boundless_batch);
  }
  heir_ = nullptr;
}

}  // namespace whorl::detail
