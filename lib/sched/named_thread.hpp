#pragma once

#include <functional>
#include <thread>

namespace whorl::detail {

/// Runs `body` on a new thread, which debuggers show as `name`, a literal of up to 15 characters.
/// Throws a `std::system_error` that names the thread.
std::thread start_thread(const char* name, std::function<void()> body);

}  // namespace whorl::detail
