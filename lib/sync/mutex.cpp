#include <whorl/sync/mutex.hpp>

#include <whorl/base/contract.hpp>

namespace whorl {

mutex::~mutex() {
  detail::invariant(waiters_.empty() && !has_roused_,
                    "destroyed what a task is waiting on: a mutex");
  detail::invariant(!is_locked_, "destroyed a mutex that a guard still holds");
}

std::optional<mutex::guard> mutex::try_lock() noexcept {
  if (const wait_lock::guard held{lock_}; std::exchange(is_locked_, true)) {
    return std::nullopt;
  }
  return guard{*this};
}

}  // namespace whorl
