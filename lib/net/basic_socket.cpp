#include <whorl/net/basic_socket.hpp>

#include "io/open_file.hpp"
#include "io/system_failure.hpp"
#include "net/socket_calls.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <system_error>

namespace whorl::net {

using detail::socket_calls;

io::descriptor basic_socket::own(int fd, socket_type sort, std::string name) {
  using enum detail::medium;
  const detail::medium stream = sort.family == AF_UNIX ? stream_socket : tcp;
  return detail::own_descriptor(fd, sort.type == SOCK_STREAM ? stream : datagram_socket,
                                std::move(name),
                                [](int owned) noexcept { socket_calls::current().close(owned); });
}

outcome<io::descriptor> basic_socket::open(socket_type sort, std::string_view operation,
                                           std::string name) {
  const int fd = socket_calls::current().open(sort.family, sort.type);
  if (fd < 0) {
    return detail::failure_of(detail::last_error(), operation, name);
  }
  return own(fd, sort, std::move(name));
}

io::descriptor basic_socket::adopt_as(unique_fd fd, socket_type sort) {
  std::string name = fmt::format("descriptor {}", fd.get());
  const auto property = [&](int option) {
    int value = 0;
    if (socket_calls::current().get_option(fd.get(), SOL_SOCKET, option, value) < 0) {
      detail::failure_of(detail::last_error(), "adopt", name).raise();
    }
    return value;
  };
  const int family = property(SO_DOMAIN);
  if ((family == AF_INET6 ? AF_INET : family) != sort.family || property(SO_TYPE) != sort.type ||
      (property(SO_ACCEPTCONN) != 0) != sort.is_listening) {
    throw std::system_error{std::make_error_code(std::errc::wrong_protocol_type),
                            fmt::format("adopt {} (it is another sort of socket)", name)};
  }
  return adopt(std::move(fd), std::move(name));
}

void basic_socket::check(int returned, std::string_view operation) const {
  if (returned < 0) {
    detail::failure_of(detail::last_error(), operation, name()).raise();
  }
}

void basic_socket::set_option(int level, int option, int value) {
  check(socket_calls::current().set_option(native_handle(), level, option, &value, sizeof value),
        "set an option of");
}

int basic_socket::get_option(int level, int option) const {
  int value = 0;
  check(socket_calls::current().get_option(native_handle(), level, option, value),
        "get an option of");
  return value;
}

void basic_socket::bind_to(const sockaddr* address, socklen_t size) {
  check(socket_calls::current().bind(native_handle(), address, size), "bind");
}

endpoint basic_socket::bind_to(const endpoint& local, bool ipv6_only, bool shares_port) {
  if (local.is_ipv6()) {
    set_option(IPPROTO_IPV6, IPV6_V6ONLY, static_cast<int>(ipv6_only));
  }
  if (shares_port) {
    set_option(SOL_SOCKET, SO_REUSEPORT, 1);
  }
  bind_to(local.native(), local.native_size());
  const endpoint bound = local_endpoint();
  file().rename(bound.to_string());
  return bound;
}

void basic_socket::start_listening(int backlog) {
  check(socket_calls::current().listen(native_handle(), backlog), "listen on");
}

endpoint basic_socket::local_endpoint() const {
  endpoint local;
  check(socket_calls::current().local_address(native_handle(), local.native(),
                                              endpoint::native_capacity),
        "get the address of");
  return local;
}

detail::void_io_operation basic_socket::connect_to(const sockaddr* address, socklen_t size) {
  // NOLINTNEXTLINE(*-const-cast): it is only read.
  void* const data = const_cast<sockaddr*>(address);
  return {&file(), {.data = data, .length = size, .action = detail::verb::connect}};
}

void stream_socket::shutdown_write() {
  const int returned = socket_calls::current().shutdown_write(native_handle());
  check(errno == ENOTCONN ? 0 : returned, "shut down");
}

}  // namespace whorl::net
