#include "testing/simulation_root.hpp"

#include <vector>

namespace whorl::detail {

bool simulation_root::cancel_through_shields() {
  bool found_any = false;
  for (std::vector<group*> unvisited{this}; !unvisited.empty();) {
    group& visited = *unvisited.back();
    unvisited.pop_back();
    found_any = found_any || !visited.is_cancelled();
    visited.cancel();
    for (fiber& member : visited.linked_) {
      if ((member.slot_.load() & fiber::attached) == 0) {
        continue;
      }
      if (auto* const awaited = member.get_waiter().as_group()) {
        unvisited.push_back(awaited);
      }
    }
  }
  return found_any;
}

}  // namespace whorl::detail
