#pragma once

#include <whorl/base/clock.hpp>

#include <cstdint>

namespace whorl::detail {

/// Sleeps while the 32-bit atomic at `word` holds `expected`, until `futex_wake` or `deadline`. It
/// may return early.
void futex_wait(const void* word, std::uint32_t expected,
                clock::time_point deadline = clock::time_point::max()) noexcept;

/// Wakes one sleeper. It does not touch `word`, which may have been destroyed.
void futex_wake(const void* word) noexcept;

}  // namespace whorl::detail
