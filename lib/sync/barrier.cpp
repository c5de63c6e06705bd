#include <whorl/sync/barrier.hpp>

#include <whorl/base/contract.hpp>

namespace whorl {

barrier::barrier(quantity parties) : parties_{parties} {
  detail::expects(parties_ != 0, "a barrier needs at least one party");
}

void barrier::arrive_and_drop() {
  wait_lock::guard held{lock_};
  detail::expects(parties_ != 0, "more parties dropped out of a barrier than it had");
  if (--parties_ == waiters_.size() && parties_ != 0) {
    static_cast<arrive_operation*>(waiters_.serve_first(held))->leads_ = true;
    waiters_.serve_all(held);
  }
}

bool barrier::arrive_operation::try_complete(wait_lock::guard& held) noexcept {
  leads_ = queue().size() + 1 >= owner_->parties_;
  if (leads_) {
    queue().serve_all(held);
  }
  return leads_;
}

}  // namespace whorl
