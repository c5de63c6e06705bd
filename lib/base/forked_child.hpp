#pragma once

#include <whorl/base/contract.hpp>

namespace whorl::detail {

/// Whether this process is the child of a `fork` that was made while a runtime existed. It then has
/// none of the runtime's threads, but has the locks that they held, and shares their rings and
/// descriptors with the parent. It is set while the child has one thread: see sched/fork_guard.hpp.
inline constinit bool is_forked_child = false;

/// Comes before whatever would hang in such a child, or would take events from its parent.
inline void refuse_forked_child() noexcept {
  invariant(!is_forked_child,
            "a runtime was used in the child of a fork, which has none of its threads; call exec "
            "or _exit there, or fork while no runtime exists");
}

}  // namespace whorl::detail
