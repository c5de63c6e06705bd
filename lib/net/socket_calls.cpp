#include "net/socket_calls.hpp"

#include <unistd.h>

namespace whorl::detail {
namespace {

class kernel_socket_calls final : public socket_calls {
  static constexpr int modes = SOCK_NONBLOCK | SOCK_CLOEXEC;

  int open(int family, int type) noexcept override { return ::socket(family, type | modes, 0); }
  int open_pair(std::array<int, 2>& ends) noexcept override {
    return ::socketpair(AF_UNIX, SOCK_STREAM | modes, 0, ends.data());
  }
  int bind(int fd, const sockaddr* address, socklen_t size) noexcept override {
    return ::bind(fd, address, size);
  }
  int listen(int fd, int backlog) noexcept override { return ::listen(fd, backlog); }
  int local_address(int fd, sockaddr* address, socklen_t size) noexcept override {
    return ::getsockname(fd, address, &size);
  }
  int peer_address(int fd, sockaddr* address, socklen_t size) noexcept override {
    return ::getpeername(fd, address, &size);
  }
  int set_option(int fd, int level, int name, const void* value, socklen_t size) noexcept override {
    return ::setsockopt(fd, level, name, value, size);
  }
  int get_option(int fd, int level, int name, int& value) noexcept override {
    socklen_t size = sizeof value;
    return ::getsockopt(fd, level, name, &value, &size);
  }
  int shutdown_write(int fd) noexcept override { return ::shutdown(fd, SHUT_WR); }
  void close(int fd) noexcept override { ::close(fd); }
};

constinit kernel_socket_calls the_kernel;

}  // namespace

socket_calls& socket_calls::current() noexcept {
  return replacement != nullptr ? *replacement : the_kernel;
}

}  // namespace whorl::detail
