#include "inspect/probe.hpp"

#include <whorl/scope/spawned.hpp>

#include "inspect/freeze.hpp"
#include "inspect/trace_buffer.hpp"

#include <mutex>

namespace whorl::detail {
namespace {

constinit std::mutex switch_mutex;
constinit int users_of_probe = 0;
constinit probe only_probe;

/// Notes the innermost coroutines of a fiber that is about to run, and then those of the task that
/// it is enclosed in.
void note_frames(fiber& ready, trace_event::code_list& code) noexcept {
  std::size_t count = 0;
  const auto take = [&](address function) {
    code[count++] = function;
    return count != code.size();
  };
  if (ready.next_step != job::step::start) {
    follow_frames(address_of(ready.resume_point()), reading::direct, take);
  } else if (anatomy::role_of(ready) == fiber::role::spawned) {
    take(static_cast<spawned_base&>(ready).code());
  }
  // A child of a range has no frame yet, and goes by its owner's name too.
  for (fiber* member = &ready; count != code.size() && (count == 0 || anatomy::role_of(*member) ==
                                                                          fiber::role::enclosed);) {
    member = member->parent().owner();
    // An owner that has parked stays so until its members have ended.
    if (member == nullptr || !anatomy::wait_of(*member).is_parked) {
      return;
    }
    follow_frames(address_of(member->resume_point()), reading::direct, take);
  }
}

}  // namespace

void probe::switch_on() noexcept {
  const std::lock_guard lock{switch_mutex};
  ++users_of_probe;
  install(&only_probe);
}

void probe::switch_off() noexcept {
  const std::lock_guard lock{switch_mutex};
  if (--users_of_probe == 0) {
    install(nullptr);
  }
}

void probe::at_gate(job* in_hand) noexcept {
  freeze::stop_if_on(in_hand);
}

bool probe::are_gates_shut() const noexcept {
  return freeze::is_on();
}

void probe::run(fiber& ready) noexcept {
  at_gate(&ready);
  if (!trace_buffer::is_open()) {
    take_step(ready);
    return;
  }
  trace_event event{trace_event::kind::run, address_of(&ready)};
  note_frames(ready, event.code);
  take_step(ready);
  event.amount = static_cast<std::uint64_t>(trace_event::now() - event.time);
  trace_buffer::add(event);
}

void probe::wait_began(const fiber& parking, const waiter& wait) noexcept {
  // A plain thread in a blocking wait poses as a fiber, but is no task.
  if (trace_buffer::is_open() && context.hooks != nullptr) {
    trace_event event{trace_event::kind::wait, address_of(&parking)};
    event.text = {};
    event.amount = wait.describe().copy(event.text.data(), event.text.size());
    trace_buffer::add(event);
  }
}

void probe::wait_ended(const fiber& woken) noexcept {
  if (trace_buffer::is_open()) {
    trace_buffer::add({trace_event::kind::wake_up, address_of(&woken)});
  }
}

void probe::stole(std::size_t jobs) noexcept {
  if (trace_buffer::is_open()) {
    trace_event event{trace_event::kind::steal, 0};
    event.amount = jobs;
    trace_buffer::add(event);
  }
}

}  // namespace whorl::detail
