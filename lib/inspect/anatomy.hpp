#pragma once

#include <whorl/core/group.hpp>

#include <cstdint>
#include <mutex>

namespace whorl::detail {

using address = std::uintptr_t;

inline address address_of(const void* object) noexcept {
  return reinterpret_cast<address>(object);
}

/// Where the fields are, for those who read tasks as plain memory. tools/whorl_gdb.py reads it as
/// an array of words, in this order, so that it needs no debug information.
struct memory_layout {
  /// Raised whenever a field is added, moved or changes its meaning.
  address version;
  address node_after;
  address fiber_slot, fiber_role, fiber_step, fiber_parent, fiber_resume_point, fiber_waiter;
  address group_owner, group_environment, group_pending, group_members;
  address environment_limit;
  address frame_caller;
  address context_current, context_entered, context_resumed, context_called;
  /// The first word of each list points to the first node. What a node stands for follows its
  /// links.
  const void* roots;
  const void* workers;
};

extern "C" const memory_layout whorl_memory_layout;

/// The one friend that inspection has among fibers, waiters and groups.
struct anatomy {
  /// One look at a fiber's wait slot.
  struct wait_state {
    bool is_cancelled;
    bool is_parked;
    waiter* waiting_on;  ///< Null unless one is attached.
  };

  static wait_state wait_of(fiber& subject) noexcept {
    const std::uint8_t slot = subject.slot_.load();
    return {.is_cancelled = (slot & fiber::cancelled) != 0,
            .is_parked = means_parked(slot),
            .waiting_on = (slot & fiber::attached) != 0 ? &subject.get_waiter() : nullptr};
  }

  static bool means_parked(std::uint8_t slot) noexcept { return (slot & fiber::parked) != 0; }
  static fiber::role role_of(const fiber& subject) noexcept { return subject.role_; }
  static group* as_group(waiter& wait) noexcept { return wait.as_group(); }

  /// Calls `visit` with the group's lock held, so no member ends meanwhile.
  template <class Visit>
  static void for_each_linked(group& parent, Visit visit) {
    const std::lock_guard lock{parent.lock_};
    for (fiber& member : parent.linked_) {
      visit(member);
    }
  }

  static constexpr memory_layout measure() noexcept;
};

}  // namespace whorl::detail
