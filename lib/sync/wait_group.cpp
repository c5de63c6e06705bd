#include <whorl/sync/wait_group.hpp>

#include <whorl/base/contract.hpp>

#include <fmt/format.h>

#include <limits>

namespace whorl {

void wait_group::add(quantity count) {
  const wait_lock::guard held{lock_};
  detail::expects(count <= std::numeric_limits<std::size_t>::max() - pending_,
                  "the count of a wait_group would overflow");
  pending_ += count;
}

void wait_group::done(quantity count) {
  wait_lock::guard held{lock_};
  if (count > pending_) {
    detail::throw_usage_error(fmt::format("counted {} down below zero", waiters_.name()));
  }
  pending_ -= count;
  waiters_.serve(held);
}

wait_group::ticket wait_group::enter() {
  add();
  return ticket{this};
}

std::size_t wait_group::pending() const noexcept {
  const wait_lock::guard held{lock_};
  return pending_;
}

}  // namespace whorl
