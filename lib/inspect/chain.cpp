#include "inspect/chain.hpp"

#include <whorl/scope/spawned.hpp>

#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>
#include <unwind.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <new>

namespace whorl::detail {
namespace {

const memory_layout& offsets = whorl_memory_layout;

/// More than can nest on one native stack.
constexpr std::size_t most_nested_fibers = thread_context::nesting_allowance / 32;

template <class T>
T read_as(address where, reading how) noexcept {
  T value{};
  void* const source = std::bit_cast<void*>(where);
  if (how == reading::direct) {
    std::memcpy(&value, source, sizeof value);
  } else {
    const iovec to{.iov_base = &value, .iov_len = sizeof value};
    const iovec from{.iov_base = source, .iov_len = sizeof value};
    // Not the C library's wrapper, whose arguments the sanitizers check.
    ::syscall(SYS_process_vm_readv, ::gettid(), &to, 1UL, &from, 1UL, 0UL);
  }
  return value;
}

fiber::role read_role(address subject, reading how) noexcept {
  return read_as<fiber::role>(subject + offsets.fiber_role, how);
}

bool is_spawned(address subject, reading how) noexcept {
  return read_role(subject, how) == fiber::role::spawned;
}

address owner_of(address member, reading how) noexcept {
  return read_word(read_word(member + offsets.fiber_parent, how) + offsets.group_owner, how);
}

void append_from_resume_point(chain& frames, address subject, reading how) {
  append_frames(frames, read_word(subject + offsets.fiber_resume_point, how), how);
}

/// All but the frames.
running_task find_fibers(address entered, address current, reading how) {
  running_task task;
  if (entered == 0) {
    return task;
  }
  task.entered = entered;
  task.parent = read_word(entered + offsets.fiber_parent, how);
  task.is_enclosed = read_role(entered, how) == fiber::role::enclosed;
  for (; current != entered; current = owner_of(current, how)) {
    if (current == 0 || task.nested.size() == most_nested_fibers) {
      task.nested.clear();  // The worker has moved on since `entered` was read.
      break;
    }
    task.nested.push_back(current);
  }
  return task;
}

_Unwind_Reason_Code take_native_frame(_Unwind_Context* unwinding, void* frames) noexcept {
  if (_Unwind_GetCFA(unwinding) > context.stack_base) {
    return _URC_END_OF_STACK;
  }
  try {
    // A return address may be just past the end of its function.
    static_cast<chain*>(frames)->push_back((_Unwind_GetIP(unwinding) - 1) | from_native_stack);
  } catch (const std::bad_alloc&) {
    return _URC_END_OF_STACK;
  }
  return _URC_NO_REASON;
}

}  // namespace

address read_word(address where, reading how) noexcept {
  return read_as<address>(where, how);
}

void append_frames(chain& frames, address frame, reading how) {
  follow_frames(frame, how, [&frames](address code) {
    frames.push_back(code);
    return true;
  });
}

void append_ready(chain& frames, fiber& ready) {
  if (ready.next_step != job::step::start) {
    append_frames(frames, address_of(ready.resume_point()), reading::direct);
  } else if (anatomy::role_of(ready) == fiber::role::spawned) {
    frames.push_back(static_cast<spawned_base&>(ready).code());
  }
}

// A fiber that is ending may be freed before its step is over, so even here it is read guardedly.
running_task look_at_this_thread() {
  running_task task = find_fibers(address_of(context.entered.load(std::memory_order_relaxed)),
                                  address_of(context.current), reading::guarded);
  if (task.entered == 0) {
    return task;
  }
  _Unwind_Backtrace(take_native_frame, &task.frames);
  if (context.resumed == thread_context::beginning_a_wait) {
    append_from_resume_point(task.frames, task.entered, reading::guarded);
  } else if (context.resumed != thread_context::outside_coroutines) {
    // The resumed coroutine itself is on the native stack.
    const address caller = read_word(context.resumed + offsets.frame_caller, reading::direct);
    append_frames(task.frames, read_word(caller, reading::direct), reading::direct);
  } else if (is_spawned(task.entered, reading::guarded)) {
    task.frames.push_back(context.called);
  }
  return task;
}

running_task look_at(const thread_context& worker) {
  constexpr reading how = reading::guarded;
  const address thread = address_of(&worker);
  running_task task = find_fibers(address_of(worker.entered.load(std::memory_order_relaxed)),
                                  read_word(thread + offsets.context_current, how), how);
  if (task.entered == 0) {
    return task;
  }
  for (const address nested : task.nested) {
    append_from_resume_point(task.frames, nested, how);
  }
  const address resumed = read_word(thread + offsets.context_resumed, how);
  if (resumed > thread_context::beginning_a_wait) {
    append_frames(task.frames, resumed, how);
  } else if (resumed == thread_context::outside_coroutines && is_spawned(task.entered, how)) {
    task.frames.push_back(read_word(thread + offsets.context_called, how));
  } else {
    append_from_resume_point(task.frames, task.entered, how);
  }
  return task;
}

void append_owners(chain& frames, address entered) {
  constexpr reading how = reading::guarded;
  address member = entered;
  for (std::size_t left = 256; left != 0 && !is_spawned(member, how); --left) {
    member = owner_of(member, how);
    if (member == 0) {
      return;
    }
    // An owner that has not parked is running a sibling of `member`, and has no resume point.
    if (anatomy::means_parked(read_as<std::uint8_t>(member + offsets.fiber_slot, how))) {
      append_from_resume_point(frames, member, how);
    } else {
      frames.push_back(unknown_frames);
    }
  }
}

}  // namespace whorl::detail
