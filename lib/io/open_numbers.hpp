#pragma once

// Which descriptor numbers still belong to the file that a readiness set knew them for. A set that
// holds no request on a file has nothing that keeps it open, and must ask here before it uses the
// number.

#include <cstdint>
#include <mutex>

namespace whorl::detail::open_numbers {

/// Called while the file is held. If there is no memory, the number simply counts as closed.
void note(int fd, std::uint64_t identity) noexcept;

/// Called before the file is closed.
void forget(int fd, std::uint64_t identity) noexcept;

/// A lock that keeps the file from being closed. It owns nothing if that has happened already.
[[nodiscard]] std::unique_lock<std::mutex> pin(int fd, std::uint64_t identity) noexcept;

}  // namespace whorl::detail::open_numbers
