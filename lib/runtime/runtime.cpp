#include <whorl/runtime/runtime.hpp>

#include "base/forked_child.hpp"
#include "inspect/stall_reporter.hpp"
#include "io/make_drivers.hpp"
#include "sched/scheduler.hpp"

namespace whorl {

using detail::gate;

runtime::runtime(runtime_options options)
    : options_{detail::checked_options(std::move(options))},
      on_error_{detail::make_error_sink(std::move(options_.on_error))},
      gate_{options_.max_submissions},
      stalls_{std::make_unique<detail::stall_reporter>(std::move(options_.stalls), on_error_)},
      scheduler_{std::make_unique<detail::scheduler>(
          detail::make_drivers(options_.workers, options_.backend, &backend_), on_error_,
          detail::scheduler_options{.max_spares = options_.max_spares,
                                    .blocking = options_.blocking,
                                    .stalls = stalls_.get()})},
      root_{*scheduler_, on_error_} {}

runtime::~runtime() {
  detail::invariant(!is_called_from_inside(), "a runtime was destroyed by one of its own tasks");
  shutdown_now();
  root_.join_within(clock::duration::max());
  // Before the root goes: the thread that ended its last member is still on its way out.
  scheduler_->stop();
  stalls_->finish();
}

bool runtime::is_called_from_inside() const noexcept {
  detail::refuse_forked_child();
  return scheduler_->owns_this_thread();
}

bool runtime::follows(rejection_policy policy) const noexcept {
  const auto* const chosen = std::get_if<rejection_policy>(&options_.when_full);
  return chosen != nullptr && *chosen == policy;
}

// A task that waited for room might wait for itself, so those inside need none.
std::optional<gate::permit> runtime::find_room(gate::patience wait) {
  return is_called_from_inside() ? gate::permit{} : gate_.enter(wait);
}

std::optional<gate::permit> runtime::room_by_policy() {
  std::optional<gate::permit> room =
      find_room(follows(rejection_policy::wait) ? gate::patience::endless : gate::patience::none);
  if (!room) {
    if (!gate_.is_open() || follows(rejection_policy::reject)) {
      reject();
    }
    ++rejections_;
  }
  return room;
}

void runtime::reject() {
  ++rejections_;
  throw rejected{gate_.is_open() ? "the runtime is full: max_submissions are unfinished"
                                 : "the runtime has been shut down"};
}

void runtime::hand_off(task<> refused) {
  if (const auto* const handler = std::get_if<rejection_handler>(&options_.when_full)) {
    (*handler)(std::move(refused));
  } else {
    detail::refuse_to_block_a_worker("running a coroutine in the caller");
    block_on(std::move(refused));
  }
}

// A submission that has passed the gate joins the root unless that has ended, and else is refused.
void runtime::shutdown() noexcept {
  detail::refuse_forked_child();
  gate_.close();
  shut_down_.set();
  root_.close();
}

void runtime::shutdown_now() noexcept {
  detail::refuse_forked_child();
  gate_.close();
  root_.cancel();
  shutdown();
}

bool runtime::await_termination_within(clock::duration limit) {
  detail::refuse_to_block_a_worker("runtime::await_termination");
  if (!root_.join_within(limit)) {
    return false;
  }
  scheduler_->stop();
  return true;
}

runtime_state runtime::state() const noexcept {
  if (gate_.is_open()) {
    return runtime_state::running;
  }
  return root_.has_ended() ? runtime_state::terminated : runtime_state::shutting_down;
}

runtime_stats runtime::stats() const {
  detail::refuse_forked_child();
  runtime_stats counted = scheduler_->stats();
  counted.rejections = rejections_.load();
  return counted;
}

}  // namespace whorl
