// Stand-ins for functions of shared libraries, which the dynamic linker prefers to the real ones.
// All of them take a few integers or pointers, which x86-64 and AArch64 pass alike, so one
// signature serves. This file is compiled apart from any that call those functions.

#include "faults/fault.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <liburing.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <initializer_list>

namespace whorl::test {
namespace {

using word = long;
using function = word(word, ...);

/// One call, on its way to the real function.
struct call {
  word operator()() const { return real(at[0], at[1], at[2], at[3], at[4], at[5], at[6]); }

  template <class T>
  [[nodiscard]] T* pointer(std::size_t index) const {
    return reinterpret_cast<T*>(at[index]);  // NOLINT(performance-no-int-to-ptr)
  }

  function* real;
  std::array<word, 7> at;
};

/// Zero if the call may go ahead.
int error_for(std::initializer_list<calls> families) {
  for (const calls family : families) {
    if (const fault* const suffered = strike(family)) {
      return suffered->error;
    }
  }
  return 0;
}

template <calls... Families>
word sets_errno(const call& asked) {
  if (const int error = error_for({Families...})) {
    errno = error;
    return -1;
  }
  return asked();
}

template <calls Family>
word gives_null(const call& asked) {
  if (const int error = error_for({Family})) {
    errno = error;
    return 0;
  }
  return asked();
}

template <calls Family, int Sign>
word gives_error(const call& asked) {
  const int error = error_for({Family});
  return error != 0 ? Sign * error : static_cast<int>(asked());
}

template <class Length>
void shorten(Length& length) {
  if (length > 1 && strike(calls::moving_bytes) != nullptr) {
    length /= 2;
  }
}

/// For a call whose length is argument `Length`.
template <std::size_t Length, calls... Families>
word moves_bytes(call asked) {
  shorten(asked.at[Length]);
  return sets_errno<calls::waiting, Families...>(asked);
}

/// For preadv2 and pwritev2, whose vector is argument `Vector`.
template <std::size_t Vector, calls... Families>
word moves_pieces(call asked) {
  iovec first = *asked.pointer<iovec>(Vector);
  if (static_cast<int>(asked.at[Vector + 1]) == 1) {
    shorten(first.iov_len);
    asked.at[Vector] = reinterpret_cast<word>(&first);
  }
  return sets_errno<calls::waiting, Families...>(asked);
}

word opens_path(const call& asked) {
  return (asked.at[1] & O_CREAT) != 0
             ? sets_errno<calls::opening, calls::waiting, calls::writing>(asked)
             : sets_errno<calls::opening, calls::waiting>(asked);
}

word makes_socket_pair(call asked) {
  // The pair with which libcurl 7.88 wakes itself is inheritable, and out of whorl's reach.
  if (static_cast<int>(asked.at[1]) == SOCK_STREAM) {
    asked.at[1] = SOCK_STREAM | SOCK_CLOEXEC;
  }
  return sets_errno<calls::opening, calls::sending>(asked);
}

word waits_for_child(const call& asked) {
  return (asked.at[3] & WNOHANG) != 0 ? asked() : sets_errno<calls::waiting>(asked);
}

word changes_watch(const call& asked) {
  return static_cast<int>(asked.at[1]) == EPOLL_CTL_ADD ? sets_errno<calls::watching>(asked)
                                                        : asked();
}

constinit std::atomic<std::ptrdiff_t> threads{0};

word starts_thread(const call& asked) {
  const word error = gives_error<calls::starting, 1>(asked);
  threads.fetch_add(static_cast<int>(error == 0), std::memory_order_relaxed);
  return error;
}

word joins_thread(const call& asked) {
  threads.fetch_sub(1, std::memory_order_relaxed);
  return asked();
}

constinit std::atomic<std::ptrdiff_t> inheritable{0};

/// libcurl opens such a socket and closes it at once, to learn whether there is IPv6.
bool is_ipv6_probe(int fd) {
  const auto option = [fd](int name) {
    int value = 0;
    socklen_t size = sizeof value;
    return ::getsockopt(fd, SOL_SOCKET, name, &value, &size) == 0 ? value : -1;
  };
  return option(SO_DOMAIN) == AF_INET6 && option(SO_TYPE) == SOCK_DGRAM &&
         (::fcntl(fd, F_GETFL) & O_NONBLOCK) == 0;
}

word closes(const call& asked) {
  const int fd = static_cast<int>(asked.at[0]);
  const bool is_inheritable = ::fcntl(fd, F_GETFD) == 0 && !is_ipv6_probe(fd);
  inheritable.fetch_add(static_cast<int>(is_inheritable), std::memory_order_relaxed);
  return asked();
}

// What goes through a ring is failed by changing its entry just before the kernel reads it.

/// By descriptor. Whoever enters a ring has been handed it by the thread that set it up.
constinit std::array<std::atomic<io_uring*>, 1024> rings{};

word sets_up_ring(const call& asked) {
  const word error = gives_error<calls::setting_up_ring, -1>(asked);
  if (auto* const made = asked.pointer<io_uring>(1); error == 0) {
    rings.at(made->ring_fd).store(made, std::memory_order_relaxed);
  }
  return error;
}

/// Every write to it fails with ENOSPC.
const int full_disk = ::open("/dev/full", O_WRONLY | O_CLOEXEC);

void tamper_with(io_uring_sqe& entry) {
  constexpr std::uint16_t unknown_group = 999;
  if (entry.opcode == IORING_OP_WRITE && strike(calls::writing) != nullptr) {
    entry.fd = full_disk;
  } else if ((entry.flags & IOSQE_BUFFER_SELECT) != 0 && strike(calls::picking_buffer) != nullptr) {
    entry.buf_group = unknown_group;
  } else if (entry.opcode == IORING_OP_WRITE || entry.opcode == IORING_OP_READ ||
             entry.opcode == IORING_OP_SEND || entry.opcode == IORING_OP_RECV) {
    shorten(entry.len);
  }
}

word enters_ring(call asked) {
  const io_uring_sq& queue =
      rings.at(static_cast<int>(asked.at[1])).load(std::memory_order_relaxed)->sq;
  const auto entries = static_cast<unsigned>(asked.at[2]);
  for (unsigned i = queue.sqe_tail - entries; i != queue.sqe_tail; ++i) {
    tamper_with(queue.sqes[i & *queue.kring_mask]);
  }
  if (entries != 0 && strike(calls::submitting_entries) != nullptr) {
    asked.at[2] = entries / 2;
    asked.at[3] = 0;  // The kernel does not wait after a short submit.
  }
  return sets_errno<calls::submitting>(asked);
}

word makes_system_call(const call& asked) {
  switch (asked.at[0]) {
    case SYS_io_uring_enter:
      return enters_ring(asked);
    case SYS_epoll_pwait:
      return sets_errno<calls::waiting>(asked);
    case SYS_preadv2:
      return moves_pieces<2>(asked);
    case SYS_pwritev2:
      return moves_pieces<2, calls::writing>(asked);
    case SYS_read:
    case SYS_recvfrom:
      return moves_bytes<3>(asked);
    case SYS_sendto:
      return moves_bytes<3, calls::sending>(asked);
    case SYS_openat2:
      return sets_errno<calls::opening>(asked);
    case SYS_pidfd_open:
      return sets_errno<calls::opening, calls::opening_pidfd>(asked);
    default:
      return asked();
  }
}

function* find_real(std::atomic<void*>& known, const char* name) {
  if (known.load(std::memory_order_relaxed) == nullptr) {
    known.store(::dlsym(RTLD_NEXT, name), std::memory_order_relaxed);
  }
  return reinterpret_cast<function*>(known.load(std::memory_order_relaxed));
}

}  // namespace

std::ptrdiff_t inheritable_descriptors() noexcept {
  return inheritable.load(std::memory_order_relaxed);
}

std::ptrdiff_t live_threads() noexcept {
  return threads.load(std::memory_order_relaxed);
}

// The seventh word is on the stack. For a call that has none it is whatever the caller keeps there,
// which a sanitizer must not mind.
#define WHORL_STAND_IN(name, ...)                                                                 \
  word faulty_##name(word, word, word, word, word, word, word) asm(#name);                        \
  [[gnu::no_sanitize_address]] word faulty_##name(word a, word b, word c, word d, word e, word f, \
                                                  word g) {                                       \
    static constinit std::atomic<void*> real{nullptr};                                            \
    return __VA_ARGS__({find_real(real, #name), {a, b, c, d, e, f, g}});                          \
  }

WHORL_STAND_IN(aligned_alloc, gives_null<calls::allocating>)
WHORL_STAND_IN(mmap, sets_errno<calls::mapping>)
WHORL_STAND_IN(pthread_create, starts_thread)
WHORL_STAND_IN(pthread_join, joins_thread)
WHORL_STAND_IN(posix_spawnp, gives_error<calls::starting, 1>)
WHORL_STAND_IN(waitid, waits_for_child)
WHORL_STAND_IN(syscall, makes_system_call)

WHORL_STAND_IN(io_uring_queue_init_params, sets_up_ring)
WHORL_STAND_IN(io_uring_register_buf_ring, gives_error<calls::setting_up_ring, -1>)
WHORL_STAND_IN(io_uring_register_iowq_max_workers, gives_error<calls::setting_up_ring, -1>)
WHORL_STAND_IN(epoll_create1, sets_errno<calls::opening>)
WHORL_STAND_IN(epoll_ctl, changes_watch)
WHORL_STAND_IN(epoll_wait, sets_errno<calls::waiting>)
WHORL_STAND_IN(ppoll, sets_errno<calls::waiting>)
WHORL_STAND_IN(poll, sets_errno<calls::waiting>)
WHORL_STAND_IN(eventfd, sets_errno<calls::opening>)
WHORL_STAND_IN(timerfd_create, sets_errno<calls::opening>)
WHORL_STAND_IN(pipe2, sets_errno<calls::opening>)

WHORL_STAND_IN(socket, sets_errno<calls::opening, calls::sending>)
WHORL_STAND_IN(socketpair, makes_socket_pair)
WHORL_STAND_IN(accept4, sets_errno<calls::opening, calls::sending, calls::waiting>)
WHORL_STAND_IN(sendmsg, sets_errno<calls::sending, calls::waiting>)
WHORL_STAND_IN(sendmmsg, sets_errno<calls::sending, calls::waiting>)
WHORL_STAND_IN(recvmsg, sets_errno<calls::waiting>)
WHORL_STAND_IN(recvmmsg, sets_errno<calls::waiting>)

WHORL_STAND_IN(close, closes)
WHORL_STAND_IN(open, opens_path)
WHORL_STAND_IN(opendir, gives_null<calls::opening>)
WHORL_STAND_IN(pread, moves_bytes<2>)
WHORL_STAND_IN(pwrite, moves_bytes<2, calls::writing>)
WHORL_STAND_IN(preadv2, moves_pieces<1>)
WHORL_STAND_IN(pwritev2, moves_pieces<1, calls::writing>)
WHORL_STAND_IN(fsync, sets_errno<calls::writing, calls::waiting>)
WHORL_STAND_IN(ftruncate, sets_errno<calls::writing, calls::waiting>)
WHORL_STAND_IN(rename, sets_errno<calls::writing>)
WHORL_STAND_IN(mkdir, sets_errno<calls::writing>)

}  // namespace whorl::test
