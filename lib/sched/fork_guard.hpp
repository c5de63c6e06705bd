#pragma once

namespace whorl::detail {

/// The child of a `fork` that is made while one of these exists is marked as `is_forked_child`. If
/// a task made the call, it gets no further in the child than its next await or its end.
class fork_guard {
 public:
  /// Aborts in such a child. Throws `std::system_error`.
  fork_guard();
  fork_guard(const fork_guard&) = delete;
  fork_guard& operator=(const fork_guard&) = delete;
  ~fork_guard();
};

}  // namespace whorl::detail
