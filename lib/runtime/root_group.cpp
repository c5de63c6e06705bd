#include <whorl/runtime/root_group.hpp>

#include <utility>

namespace whorl::detail {

root_group::root_group(dispatcher& home, std::shared_ptr<const error_handler> on_error) noexcept
    : environment_{.home = &home}, on_error_{std::move(on_error)} {
  open(1, environment_);
}

void root_group::emptied() noexcept {
  // Notifying under the lock keeps the group alive until this thread has done with it.
  const std::lock_guard lock{mutex_};
  has_ended_ = true;
  ended_changed_.notify_all();
}

void root_group::join() {
  std::unique_lock lock{mutex_};
  ended_changed_.wait(lock, [this] { return has_ended_; });
}

}  // namespace whorl::detail
