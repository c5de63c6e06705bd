#include "sched/fork_bundle.hpp"

#include <memory>

namespace whorl::detail {

job* fork_bundle::pack(fork_deque& forks, job* youngest) {
  if (forks.empty()) {
    return youngest;
  }
  std::unique_ptr<fork_bundle> bundle{new fork_bundle};
  if (youngest == nullptr) {
    youngest = forks.pop();
  }
  while (job* const older = forks.pop()) {
    bundle->oldest_first_.push_front(*older);
  }
  if (bundle->oldest_first_.empty()) {
    return youngest;
  }
  bundle->oldest_first_.push_back(*youngest);
  return bundle.release();
}

job& fork_bundle::unpack(job& bundle, fork_deque& forks) noexcept {
  const std::unique_ptr<fork_bundle> owned{static_cast<fork_bundle*>(&bundle)};
  job* next = owned->oldest_first_.pop_front();
  for (; !owned->oldest_first_.empty(); next = owned->oldest_first_.pop_front()) {
    forks.push(*next);
  }
  return *next;
}

}  // namespace whorl::detail
