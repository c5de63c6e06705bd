#include <whorl/sync/semaphore.hpp>

#include <whorl/base/contract.hpp>

#include <fmt/format.h>

namespace whorl {

semaphore::~semaphore() {
  // If there are waiters too, the queue has the better message.
  if (available_ != total_ && waiters_.empty()) {
    detail::abort_with(fmt::format("destroyed {} that a guard still holds", waiters_.name()));
  }
}

std::optional<semaphore::guard> semaphore::try_acquire(quantity count) {
  acquire_operation request = acquire(count);
  if (wait_lock::guard held{lock_}; !request.try_complete(held)) {
    return std::nullopt;
  }
  return guard{*this, count};
}

std::size_t semaphore::available() const noexcept {
  const wait_lock::guard held{lock_};
  return available_;
}

void semaphore::refuse_excess(std::size_t count) const {
  detail::throw_usage_error(
      fmt::format("asked for {} permits of a semaphore that has only {}", count, total_));
}

}  // namespace whorl
