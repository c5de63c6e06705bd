#include <whorl/core/fiber.hpp>

#include <whorl/core/group.hpp>
#include <whorl/core/waiter.hpp>

#include "core/cancellation.hpp"
#include "core/observer.hpp"
#include "core/wait_slot.hpp"

#include <mutex>
#include <utility>

namespace whorl::detail {

bool fiber::park(waiter& wait) noexcept {
  if (!is_linked()) {
    link();
  }
  context.next = thread_context::suspended;
  set_waiter(wait);
  if (observer* const watcher = observer::installed()) [[unlikely]] {
    watcher->wait_began(*this, wait);
  }
  const transition done = change(attached | parked);
  if (!done.took_fiber && !(done.took_claim && cancellation::withdraw(*this))) [[likely]] {
    return true;
  }
  observer::pass_gate();
  // A child that ran inline may have lowered the flag.
  if (is_cancelled()) {
    context.raise_attention();
  }
  return std::exchange(next_step, step::resume) == step::begin_wait && wait.begin_and_park(*this);
}

bool fiber::signal() noexcept {
  return change(woken).took_fiber;
}

void fiber::wake() noexcept {
  if (change(woken).took_fiber) {
    parent_->inherited().home->make_ready(*this);
  }
}

void fiber::cancel() noexcept {
  cancellation{}.mark(*this);
}

[[gnu::always_inline]] inline void fiber::note_runner() noexcept {
  const worker_number before = runner_.load(std::memory_order_relaxed);
  if (before == context.number) [[likely]] {
    return;
  }
  if (before == worker_number::unknown) {
    // Relaxed: a canceller that misses this alerts every worker.
    runner_.store(context.number, std::memory_order_relaxed);
  } else {
    // Sequentially consistent: a canceller marks and then reads this, so one sees the other.
    runner_.store(context.number);
  }
}

void fiber::link() noexcept {
  note_runner();
  // The ancestors cannot end while this fiber runs, though another thread may be linking them too.
  // Whichever thread attaches a group goes on to its owner.
  {
    cancellation sweep;
    for (fiber* member = this; member != nullptr && !member->is_linked();) {
      group& parent = *member->parent_;
      const std::lock_guard lock{parent.lock_};
      if (member->is_linked()) {
        break;
      }
      parent.linked_.push_back(*member);
      ++parent.linked_count_;
      member->linked_.store(true, std::memory_order_release);
      if (parent.is_cancelled()) {
        sweep.set(*member, cancelled);
      }
      member = parent.attach_locked(sweep) ? parent.owner() : nullptr;
    }
  }
  if (is_cancelled()) {
    context.raise_attention();
  }
}

[[gnu::always_inline]] inline void fiber::take_step() noexcept {
  context.current = this;
  note_runner();
  if (!is_linked() && parent_->member_must_link()) {
    link();
  } else if (is_cancelled()) [[unlikely]] {
    context.raise_attention();
  }
  if (next_step != step::resume) {
    if (std::exchange(next_step, step::resume) == step::start) {
      context.resumed = thread_context::outside_coroutines;
      parent_->start(*this);
      return;
    }
    context.resumed = thread_context::beginning_a_wait;
    if (get_waiter().begin_and_park(*this)) {
      return;
    }
  }
  resume();
}

void fiber::run() noexcept {
  context.entered.store(this, std::memory_order_relaxed);
  if (observer* const watcher = observer::installed()) [[unlikely]] {
    watcher->run(*this);
  } else {
    take_step();
  }
  context.entered.store(nullptr, std::memory_order_relaxed);
}

void observer::take_step(fiber& ready) noexcept {
  ready.take_step();
}

void fiber::resume() noexcept {
  auto frame = reinterpret_cast<std::uintptr_t>(resume_point_);
  do {
    context.resumed = frame;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    std::coroutine_handle<>::from_address(reinterpret_cast<void*>(frame)).resume();
    frame = context.next;
  } while (frame > thread_context::suspended);
  if (frame == thread_context::end_of_fiber) {
    context.resumed = thread_context::outside_coroutines;
    parent_->member_ended(*this);
  }
}

}  // namespace whorl::detail
