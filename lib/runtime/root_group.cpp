#include <whorl/runtime/root_group.hpp>

#include <utility>

namespace whorl::detail {

root_group::root_group(dispatcher& home, error_sink on_error) noexcept
    : environment_{.home = &home}, on_error_{std::move(on_error)} {
  open(1, environment_);
}

void root_group::emptied() noexcept {
  // Notifying under the lock keeps the group alive until this thread has done with it.
  const std::lock_guard lock{mutex_};
  has_ended_ = true;
  ended_changed_.notify_all();
}

void root_group::close() noexcept {
  if (!is_closed_.exchange(true)) {
    leave_from_anywhere();
  }
}

bool root_group::join_within(clock::duration limit) {
  std::unique_lock lock{mutex_};
  return ended_changed_.wait_until(lock, later_by(std::chrono::steady_clock::now(), limit),
                                   [this] { return has_ended(); });
}

}  // namespace whorl::detail
