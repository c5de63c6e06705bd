#pragma once

// The rules by which a fiber's wait slot changes. The protocol is at the top of core/fiber.hpp.

#include <whorl/core/fiber.hpp>

#include "core/observer.hpp"

#include <cstdint>

namespace whorl::detail {

inline fiber::transition::transition(std::uint8_t from, std::uint8_t set,
                                     std::uint8_t clear) noexcept
    : before{from}, after{static_cast<std::uint8_t>((from | set) & ~clear)} {
  constexpr unsigned withdrawable = cancelled | attached;
  // Whoever brings the two bits together calls `withdraw()`, unless the wait is over anyway.
  took_claim =
      (after & (withdrawable | woken)) == withdrawable && (before & withdrawable) != withdrawable;
  took_fiber = (after & (woken | parked | claimed)) == (woken | parked);
  if (took_claim) {
    after |= claimed;
  } else if (took_fiber) {
    after &= cancelled;
  }
}

// Inlined where the bits are constants, most of the tests fall away.
[[gnu::always_inline]] inline fiber::transition fiber::change(std::uint8_t set,
                                                              std::uint8_t clear) noexcept {
  const auto next = [=](std::uint8_t from) { return transition{from, set, clear}.after; };
  // Fenced: a canceller goes on to look at the attention flags. See `thread_context::attend`.
  const transition done{(set & cancelled) != 0 ? slot_.update_fenced(next) : slot_.update(next),
                        set, clear};
  if (observer* const watcher = observer::installed(); watcher != nullptr && done.took_fiber)
      [[unlikely]] {
    watcher->wait_ended(*this);
  }
  return done;
}

}  // namespace whorl::detail
