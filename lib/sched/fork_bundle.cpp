#include "sched/fork_bundle.hpp"

#include <whorl/core/group.hpp>

#include "core/observer.hpp"

#include <memory>

namespace whorl::detail {

job* fork_bundle::pack(fork_deque& forks, job* youngest, std::atomic<unsigned>& census) {
  if (forks.empty()) {
    return youngest;
  }
  std::unique_ptr<fork_bundle> bundle{new fork_bundle{census}};
  if (youngest == nullptr) {
    youngest = forks.pop();
  }
  while (job* const older = forks.pop()) {
    bundle->youngest_first_.push_back(*older);
  }
  if (bundle->youngest_first_.empty()) {
    return youngest;
  }
  bundle->youngest_first_.push_front(*youngest);
  bundle->level_ = priority_of(*youngest);
  return bundle.release();
}

priority fork_bundle::priority_of(const job& either) noexcept {
  return either.next_step == step::unbundle
             ? static_cast<const fork_bundle&>(either).level_
             : static_cast<const fiber&>(either).parent().inherited().home->level();
}

job& fork_bundle::unpack(job& packed, fork_deque& forks) noexcept {
  // The rest stays packed, as one fork, so that a turn costs the same at any depth.
  constexpr int most_at_once = 64;

  observer::pass_gate(&packed);
  auto& bundle = static_cast<fork_bundle&>(packed);
  job& youngest = *bundle.youngest_first_.pop_front();
  job_list oldest_first;
  for (int i = 0; i < most_at_once && !bundle.youngest_first_.empty(); ++i) {
    oldest_first.push_front(*bundle.youngest_first_.pop_front());
  }
  if (bundle.youngest_first_.empty()) {
    delete &bundle;
  } else {
    forks.push(bundle);
  }
  while (job* const forked = oldest_first.pop_front()) {
    forks.push(*forked);
  }
  return youngest.next_step == step::unbundle ? unpack(youngest, forks) : youngest;
}

}  // namespace whorl::detail
