#pragma once

#include <sys/socket.h>

#include <array>

namespace whorl::detail {

/// Every system call on a socket that does not wait; those that do are requests to the driver. A
/// simulation replaces the two together. Each gives what the call gives, and sets `errno`.
class socket_calls {
 public:
  /// The kernel's, unless `replacement` is set.
  static socket_calls& current() noexcept;
  static inline constinit thread_local socket_calls* replacement = nullptr;

  /// Sockets are non-blocking and close-on-exec.
  virtual int open(int family, int type) noexcept = 0;
  virtual int open_pair(std::array<int, 2>& ends) noexcept = 0;
  virtual int bind(int fd, const sockaddr* address, socklen_t size) noexcept = 0;
  virtual int listen(int fd, int backlog) noexcept = 0;
  virtual int local_address(int fd, sockaddr* address, socklen_t size) noexcept = 0;
  virtual int peer_address(int fd, sockaddr* address, socklen_t size) noexcept = 0;
  virtual int set_option(int fd, int level, int name, const void* value,
                         socklen_t size) noexcept = 0;
  virtual int get_option(int fd, int level, int name, int& value) noexcept = 0;
  virtual int shutdown_write(int fd) noexcept = 0;
  virtual void close(int fd) noexcept = 0;

 protected:
  ~socket_calls() = default;
};

}  // namespace whorl::detail
