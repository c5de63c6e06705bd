#pragma once

#include <whorl/sched/request.hpp>

#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <optional>

namespace whorl::detail {

inline constexpr int socket_flags = MSG_DONTWAIT | MSG_NOSIGNAL;

/// False once the kernel has refused the flag that keeps a write from raising SIGPIPE. Tests clear
/// it too. Relaxed: it only saves a call.
inline constinit std::atomic<bool> may_try_no_signal{true};

/// A system call that the C library would make a cancellation point, at two atomic operations.
template <class... Arguments>
[[gnu::always_inline]] inline long bare_call(long number, Arguments... arguments) noexcept {
  return ::syscall(number, (long)arguments...);  // NOLINT(*-casting, *-cast): pointers and numbers.
}

/// Sends from or receives into `data`, and gives what the system call does. It is inline because
/// the kernel spoils the processor's return predictions, so that each frame around it costs a miss.
inline long move_socket_bytes(const io_call& call, void* data) noexcept {
  return bare_call(is_output(call.action) ? SYS_sendto : SYS_recvfrom, call.fd, data, call.length,
                   socket_flags, nullptr, nullptr);
}

/// Makes the system call now, and gives what `request::result` should be, or nothing if the call
/// would have to wait. It raises no SIGPIPE, and blocks only on a `medium::file`.
std::optional<int> perform(io_call& call) noexcept;

}  // namespace whorl::detail
