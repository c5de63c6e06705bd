#include "inspect/anatomy.hpp"

#include <whorl/core/promise.hpp>
#include <whorl/inspect/dump.hpp>

#include "core/worker_registration.hpp"

#include <cstddef>

// These classes are not standard-layout, but have no virtual base, which is all that both
// compilers need.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Winvalid-offsetof"

namespace whorl::detail {

constexpr memory_layout anatomy::measure() noexcept {
  constexpr address word = sizeof(void*);
  static_assert(sizeof(list_node) == 2 * word && sizeof(promise_base) == word);
  return {.version = 1,
          .node_after = word,
          .fiber_slot = offsetof(fiber, slot_),
          .fiber_role = offsetof(fiber, role_),
          .fiber_step = offsetof(fiber, next_step),
          .fiber_parent = offsetof(fiber, parent_),
          .fiber_resume_point = offsetof(fiber, resume_point_),
          .fiber_waiter = offsetof(fiber, waiting_on_),
          .group_owner = offsetof(group, fiber_),
          .group_environment = offsetof(group, inherited_),
          .group_pending = offsetof(group, pending_),
          .group_members = offsetof(group, linked_),
          .environment_limit = offsetof(environment, limit),
          // A frame begins with its resume and destroy functions, and then has its promise.
          .frame_caller = 2 * word,
          .context_current = offsetof(thread_context, current),
          .context_entered = offsetof(thread_context, entered),
          .context_resumed = offsetof(thread_context, resumed),
          .context_called = offsetof(thread_context, called),
          .roots = &dump_registration::all_,
          .workers = &worker_registration::registry_};
}

extern "C" {
[[gnu::used]] constinit const memory_layout whorl_memory_layout = anatomy::measure();
}

}  // namespace whorl::detail

#pragma GCC diagnostic pop
