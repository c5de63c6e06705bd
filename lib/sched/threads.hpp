#pragma once

#include <whorl/base/clock.hpp>
#include <whorl/base/spin_lock.hpp>

#include <functional>
#include <thread>

namespace whorl::detail {

/// Runs `body` on a new thread, which debuggers show as `name`, a literal of up to 15 characters.
/// Throws a `std::system_error` that names the thread.
std::thread start_thread(const char* name, std::function<void()> body);

/// Asks the kernel to give this thread short time slices, or the usual ones again. Its share of the
/// processor stays the same, but from Linux 6.12 it gets a core from a busy thread as soon as it
/// wakes. Earlier kernels ignore the request.
void prefer_short_slices(bool is_preferred) noexcept;

/// Keeps the core, and touches no shared memory.
inline void spin_for(clock::duration length) noexcept {
  for (const clock::time_point until = clock::now() + length; clock::now() < until;) {
    cpu_relax();
  }
}

}  // namespace whorl::detail
