#include "testing/virtual_sockets.hpp"

#include <whorl/testing/network.hpp>

#include "testing/simulation.hpp"
#include "testing/virtual_tcp.hpp"
#include "testing/virtual_udp.hpp"

#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstring>

namespace whorl::detail {
namespace {

/// Linux gives out no descriptor this high, so one that reaches a real system call does no harm.
constexpr int first_virtual_fd = 1 << 30;

/// Shared by all simulations, so that a socket that outlives one is unknown to the next.
constinit std::atomic<unsigned> virtual_fds_given{0};

int fail_with_errno(int error) noexcept {
  errno = error;
  return -1;
}

int refuse_socket_call(std::string_view what) noexcept {
  simulation::current()->refuse(what);
  return fail_with_errno(EOPNOTSUPP);
}

}  // namespace

template <class Socket, class Action>
int virtual_sockets::call_on(int fd, Action action) noexcept {
  virtual_socket* const found = find(fd);
  if (found == nullptr) {
    return refuse_socket_call("a socket that was opened outside the run");
  }
  auto* const socket = dynamic_cast<Socket*>(found);
  const int result = socket != nullptr ? action(*socket) : -EOPNOTSUPP;
  return result >= 0 ? result : fail_with_errno(-result);
}

virtual_socket* virtual_sockets::find(int fd) const noexcept {
  const auto found = open_.find(fd);
  return found != open_.end() ? found->second.get() : nullptr;
}

int virtual_sockets::add(std::shared_ptr<virtual_socket> socket) {
  const unsigned serial =
      virtual_fds_given.fetch_add(1, std::memory_order_relaxed);  // Only unique.
  const int fd = socket->fd = first_virtual_fd + static_cast<int>(serial % first_virtual_fd);
  open_.emplace(fd, std::move(socket));
  return fd;
}

void virtual_sockets::reset_connections(const virtual_network::link& between) {
  for (const auto& [fd, socket] : open_) {
    if (auto* const end = dynamic_cast<virtual_tcp*>(socket.get());
        end != nullptr && end->remote && end->link() == between) {
      end->sever();
    }
  }
}

void virtual_sockets::close_all() noexcept {
  while (!open_.empty()) {
    close(open_.begin()->first);
  }
}

int virtual_sockets::open(int family, int type) noexcept {
  if (family != AF_INET && family != AF_INET6) {
    return refuse_socket_call("a Unix socket");
  }
  const net::endpoint* const host = simulated_host.find();
  const ip_address place = ip_address::of(host != nullptr ? *host : net::endpoint{});
  if (type == SOCK_STREAM) {
    return add(std::make_shared<virtual_tcp>(*network_, family, place));
  }
  return add(std::make_shared<virtual_udp>(*network_, family, place));
}

int virtual_sockets::open_pair(std::array<int, 2>& /*ends*/) noexcept {
  return refuse_socket_call("a Unix socket");
}

int virtual_sockets::bind(int fd, const sockaddr* address, socklen_t size) noexcept {
  return call_on<virtual_socket>(fd, [&](virtual_socket& socket) {
    const std::optional<net::endpoint> wanted = net::endpoint::from_native(address, size);
    return wanted ? socket.bind(socket_address::of(*wanted)) : -EAFNOSUPPORT;
  });
}

int virtual_sockets::listen(int fd, int backlog) noexcept {
  return call_on<virtual_tcp>(fd, [&](virtual_tcp& socket) { return socket.listen(backlog); });
}

int virtual_sockets::local_address(int fd, sockaddr* address, socklen_t size) noexcept {
  return call_on<virtual_socket>(fd, [&](const virtual_socket& socket) {
    socket.local.store(socket.family, address, size);
    return 0;
  });
}

int virtual_sockets::peer_address(int fd, sockaddr* address, socklen_t size) noexcept {
  return call_on<virtual_socket>(fd, [&](const virtual_socket& socket) {
    if (!socket.remote) {
      return -ENOTCONN;
    }
    socket.remote->store(socket.family, address, size);
    return 0;
  });
}

int virtual_sockets::set_option(int fd, int level, int name, const void* value,
                                socklen_t size) noexcept {
  return call_on<virtual_socket>(fd, [&](virtual_socket& socket) {
    if (size < sizeof(int)) {
      return -EINVAL;
    }
    std::memcpy(&socket.options[{level, name}], value, sizeof(int));
    return 0;
  });
}

int virtual_sockets::get_option(int fd, int level, int name, int& value) noexcept {
  return call_on<virtual_socket>(fd, [&](const virtual_socket& socket) {
    value = socket.option(level, name);
    return 0;
  });
}

int virtual_sockets::shutdown_write(int fd) noexcept {
  return call_on<virtual_tcp>(fd, [](virtual_tcp& socket) { return socket.shutdown_write(); });
}

void virtual_sockets::close(int fd) noexcept {
  if (const auto entry = open_.extract(fd)) {
    entry.mapped()->close();
  } else {
    ::close(fd);
  }
}

}  // namespace whorl::detail
