#include "testing/virtual_socket.hpp"

#include <netinet/in.h>

#include <algorithm>
#include <cerrno>

namespace whorl::detail {

int virtual_socket::bind(const socket_address& wanted) {
  if (local.port != 0) {
    return -EINVAL;
  }
  // Any address may be bound, and puts the socket on that host.
  const socket_address unbound = std::exchange(local, wanted);
  const ip_address old_host =
      std::exchange(host_, wanted.ip.is_wildcard() ? host_ : wanted.ip.host());
  if (!network_->bind(*this)) {
    local = unbound;
    host_ = old_host;
    return -EADDRINUSE;
  }
  return 0;
}

bool virtual_socket::is_at(const ip_address& target) const noexcept {
  if (!local.ip.is_wildcard()) {
    return target == local.ip;
  }
  const bool speaks_version =
      target.is_ipv6() ? family == AF_INET6 : option(IPPROTO_IPV6, IPV6_V6ONLY) == 0;
  return speaks_version && target.host() == host_;
}

bool virtual_socket::clashes_with(const virtual_socket& on_same_port) const noexcept {
  const auto shares = [](const virtual_socket& socket) {
    return socket.option(SOL_SOCKET, SO_REUSEPORT) != 0;
  };
  if (type != on_same_port.type || (shares(*this) && shares(on_same_port))) {
    return false;
  }
  return std::ranges::any_of(
      std::array{local.ip, on_same_port.local.ip, host_, ip_address::loopback(true)},
      [&](const ip_address& target) { return is_at(target) && on_same_port.is_at(target); });
}

int virtual_socket::option(int level, int name) const noexcept {
  const auto found = options.find({level, name});
  return found != options.end() ? found->second : 0;
}

std::optional<socket_address> virtual_socket::source_for(const socket_address& target) {
  if (local.port == 0 && !network_->bind(*this)) {
    return std::nullopt;
  }
  if (!local.ip.is_wildcard()) {
    return local;
  }
  const bool is_on_loopback = host_ == ip_address::loopback(false);
  return socket_address{is_on_loopback ? ip_address::loopback(target.ip.is_ipv6()) : host_,
                        local.port};
}

std::size_t virtual_socket::size_of(const msghdr& message) noexcept {
  std::size_t size = 0;
  for (const iovec& piece : std::span{message.msg_iov, message.msg_iovlen}) {
    size += piece.iov_len;
  }
  return size;
}

std::vector<std::byte> virtual_socket::gather(const msghdr& message, std::size_t count) {
  std::vector<std::byte> bytes;
  bytes.reserve(count);
  for (const iovec& piece : std::span{message.msg_iov, message.msg_iovlen}) {
    const auto* const first = static_cast<const std::byte*>(piece.iov_base);
    bytes.insert(bytes.end(), first, first + std::min(piece.iov_len, count - bytes.size()));
  }
  return bytes;
}

std::size_t virtual_socket::scatter(std::span<const std::byte> bytes,
                                    const msghdr& message) noexcept {
  std::size_t copied = 0;
  for (const iovec& piece : std::span{message.msg_iov, message.msg_iovlen}) {
    const std::size_t count = std::min(piece.iov_len, bytes.size() - copied);
    std::ranges::copy(bytes.subspan(copied, count), static_cast<std::byte*>(piece.iov_base));
    copied += count;
  }
  return copied;
}

}  // namespace whorl::detail
