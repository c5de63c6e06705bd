#include <whorl/runtime/gate.hpp>

#include <whorl/core/thread_context.hpp>

namespace whorl::detail {

std::optional<gate::permit> gate::enter(patience wait) {
  if (!capacity_) {
    return is_open() ? std::optional{permit{}} : std::nullopt;
  }
  std::unique_lock lock{mutex_};
  while (is_open() && inside_ == *capacity_) {
    if (wait == patience::none) {
      return std::nullopt;
    }
    refuse_to_block_a_worker("waiting for room in another runtime");
    changed_.wait(lock);
  }
  if (!is_open()) {
    return std::nullopt;
  }
  ++inside_;
  return permit{this};
}

void gate::leave() noexcept {
  const std::lock_guard lock{mutex_};
  --inside_;
  changed_.notify_one();
}

void gate::close() noexcept {
  const std::lock_guard lock{mutex_};
  is_open_ = false;
  changed_.notify_all();
}

}  // namespace whorl::detail
