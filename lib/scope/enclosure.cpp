#include <whorl/scope/enclosure.hpp>

namespace whorl::detail {

bool enclosure::run_child(fiber& child) noexcept {
  // The child is current first, so that it is the one to be linked, and learns of a cancellation
  // of the enclosure that came before it began.
  context.current = &child;
  if (context.needs_attention() && context.attend()) [[unlikely]] {
    context.step_aside(child);
    give_up_inline(0, nullptr);
    return false;
  }
  const bool ended = child.run_inline();
  if (ended && !child.is_linked() && ends_with_child()) {
    context.current = owner();
    return true;
  }
  give_up_inline(0, ended ? &child : nullptr);
  return false;
}

void enclosure::member_ended(fiber& member) noexcept {
  unlink(member);
  leave();
}

}  // namespace whorl::detail
