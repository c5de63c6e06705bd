#pragma once

#include <whorl/core/group.hpp>
#include <whorl/core/task.hpp>

namespace whorl::detail {

/// A forked child: its fiber, and the place for its result.
template <class T>
struct branch : fiber {
  explicit branch(group& parent, step first = step::resume, role part = role::forked) noexcept
      : fiber{parent, first, part} {}

  void load(unstarted_frame&& child) noexcept { resume_at(child.start(done)); }

  /// After `run_inline` has given true: whether the group can forget about this child. One that
  /// was linked has attached the group, and must leave it in the ordinary way.
  [[nodiscard]] bool ended_quietly() const noexcept {
    return done.result.has_value() && !is_linked();
  }

  completion<T> done;
};

}  // namespace whorl::detail
