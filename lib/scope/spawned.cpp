#include <whorl/scope/spawned.hpp>

#include <whorl/base/contract.hpp>

namespace whorl::detail {

void spawned_base::publish_result() noexcept {
  std::uintptr_t before = claim_.load(std::memory_order_acquire);
  if (before != dropped) {
    before = claim_.exchange(ended);
  }
  if (before == dropped) {
    delete this;
  } else if (before != held) {
    reinterpret_cast<waiter*>(before)->wake();  // NOLINT(performance-no-int-to-ptr)
  }
}

void spawned_base::drop_handle() noexcept {
  const std::uintptr_t before = has_ended() ? ended : claim_.exchange(dropped);
  if (before == ended) {
    delete this;
  } else {
    invariant(before == held, "a handle was destroyed while it was being awaited");
  }
}

bool spawned_base::add_waiter(waiter& wait) noexcept {
  std::uintptr_t before = claim_.load(std::memory_order_acquire);
  if (before == held && claim_.compare_exchange(before, reinterpret_cast<std::uintptr_t>(&wait))) {
    return true;
  }
  invariant(before == ended, "a handle was awaited from two places at once");
  return false;
}

bool spawned_base::remove_waiter(waiter& wait) noexcept {
  auto waiting = reinterpret_cast<std::uintptr_t>(&wait);
  return claim_.compare_exchange(waiting, held);
}

}  // namespace whorl::detail
