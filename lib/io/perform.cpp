#include "io/perform.hpp"

#include <whorl/io/buffer.hpp>

#include <poll.h>
#include <pthread.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <csignal>
#include <span>

namespace whorl::detail {
namespace {

int result_or_errno(ssize_t returned) noexcept {
  return returned >= 0 ? static_cast<int>(returned) : -errno;
}

int check_readiness(const io_call& call) noexcept {
  pollfd asked{.fd = call.fd, .events = POLLIN, .revents = 0};
  if (is_output(call.action)) {
    asked.events = POLLOUT;
  }
  const int ready = result_or_errno(::poll(&asked, 1, 0));
  if (call.fd < 0 || (asked.revents & POLLNVAL) != 0) {
    return -EBADF;
  }
  return ready == 0 ? -EAGAIN : ready;
}

[[gnu::always_inline]] inline int move_vector(const io_call& call, std::span<const iovec> pieces,
                                              int flags) noexcept {
  // The offset has a second half, which a 64-bit kernel ignores.
  return result_or_errno(bare_call(is_output(call.action) ? SYS_pwritev2 : SYS_preadv2, call.fd,
                                   pieces.data(), pieces.size(), call.offset, 0, flags));
}

/// Where there is no flag against SIGPIPE, it is held back on this thread for the length of the
/// call and then discarded, which leaves the program's own handling of it alone.
int write_without_sigpipe(const io_call& call, std::span<const iovec> pieces, int flags) noexcept {
  constexpr int no_signal = 0x100;  // RWF_NOSIGNAL, from Linux 6.18.
  if (may_try_no_signal.load(std::memory_order_relaxed)) {
    const int result = move_vector(call, pieces, flags | no_signal);
    if (result != -EOPNOTSUPP) {
      return result;
    }
    if (flags == 0) {  // Otherwise it may be the other flag that is unknown.
      may_try_no_signal.store(false, std::memory_order_relaxed);
    }
  }
  sigset_t sigpipe;
  sigset_t before;
  ::sigemptyset(&sigpipe);
  ::sigaddset(&sigpipe, SIGPIPE);
  ::pthread_sigmask(SIG_BLOCK, &sigpipe, &before);
  const int result = move_vector(call, pieces, flags);
  if (result == -EPIPE) {
    const timespec no_wait{};
    ::sigtimedwait(&sigpipe, nullptr, &no_wait);
  }
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return result;
}

int move_pieces(const io_call& call, std::span<const iovec> pieces, int flags = 0) noexcept {
  return is_output(call.action) ? write_without_sigpipe(call, pieces, flags)
                                : move_vector(call, pieces, flags);
}

/// I/O on anything but a socket.
int move_plainly(const io_call& call, std::span<const iovec> pieces) noexcept {
  if (call.kind != medium::blocking_pipe) {
    return move_pieces(call, pieces);
  }
  if (const int result = move_pieces(call, pieces, RWF_NOWAIT); result != -EOPNOTSUPP) {
    return result;
  }
  // Named pipes have no such flag, and before Linux 6.4 no pipe has. But a pipe that is readable
  // gives what it has, and one that is writable takes PIPE_BUF bytes.
  if (const int ready = check_readiness(call); ready < 0) {
    return ready;
  }
  if (!is_output(call.action)) {
    return move_pieces(call, pieces);
  }
  const iovec first{pieces[0].iov_base, std::min<std::size_t>(pieces[0].iov_len, PIPE_BUF)};
  return move_pieces(call, {&first, 1});
}

[[gnu::always_inline]] inline int move_bytes(const io_call& call, void* data) noexcept {
  if (is_socket(call.kind)) {
    return result_or_errno(move_socket_bytes(call, data));
  }
  if (call.kind == medium::pipe && !is_output(call.action) &&
      call.offset == io_call::current_position) {
    return result_or_errno(bare_call(SYS_read, call.fd, data, call.length));
  }
  const iovec only{data, call.length};
  return move_plainly(call, {&only, 1});
}

int move_message(const io_call& call) noexcept {
  auto* const message = static_cast<msghdr*>(call.data);
  if (!is_socket(call.kind)) {
    return move_plainly(call, {message->msg_iov, message->msg_iovlen});
  }
  return result_or_errno(is_output(call.action) ? ::sendmsg(call.fd, message, socket_flags)
                                                : ::recvmsg(call.fd, message, MSG_DONTWAIT));
}

int receive_into_new_block(io_call& call) noexcept {
  receive_block block = take_receive_block(call.length);
  const int result = block ? move_bytes(call, block.get()) : -ENOMEM;
  if (result > 0) {
    call.data = block.release();
  }
  return result;
}

int call_kernel(io_call& call) noexcept {
  auto* const batch = static_cast<mmsghdr*>(call.data);
  auto* const address = static_cast<sockaddr*>(call.data);
  switch (call.action) {
    case verb::receive:
      return receive_into_new_block(call);
    case verb::read:
    case verb::write:
      return move_bytes(call, call.data);
    case verb::read_message:
    case verb::write_message:
      return move_message(call);
    case verb::read_batch:
      return result_or_errno(::recvmmsg(call.fd, batch, call.length, MSG_DONTWAIT, nullptr));
    case verb::write_batch:
      return result_or_errno(::sendmmsg(call.fd, batch, call.length, socket_flags));
    case verb::accept:
      return result_or_errno(
          ::accept4(call.fd, address, &call.length, SOCK_NONBLOCK | SOCK_CLOEXEC));
    case verb::connect:
      return result_or_errno(::connect(call.fd, address, call.length));
    case verb::await_readable:
    case verb::await_writable:
      return check_readiness(call);
  }
  return -EINVAL;
}

/// Linux lets `accept` fail for a fault of the connection, which is then out of the queue.
bool is_fault_of_one_connection(int error) noexcept {
  constexpr std::array faults{ECONNABORTED, ENETDOWN,     EPROTO,     ENOPROTOOPT, EHOSTDOWN,
                              ENONET,       EHOSTUNREACH, EOPNOTSUPP, ENETUNREACH};
  return std::ranges::find(faults, error) != faults.end();
}

}  // namespace

std::optional<int> perform(io_call& call) noexcept {
  int result = 0;
  do {
    result = call_kernel(call);
  } while (result == -EINTR ||
           (call.action == verb::accept && is_fault_of_one_connection(-result)));

  // Asking to connect again is how to learn what came of it. EAGAIN there is a local listener whose
  // queue is full, which no readiness would announce the end of.
  const bool must_wait = call.action == verb::connect
                             ? result == -EINPROGRESS || result == -EALREADY
                             : result == -EAGAIN;
  return must_wait ? std::nullopt : std::optional{result};
}

}  // namespace whorl::detail
