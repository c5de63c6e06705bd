#include "testing/address.hpp"

#include <netinet/in.h>

#include <algorithm>
#include <cstring>

namespace whorl::detail {
namespace {

constexpr std::size_t ipv4_offset = 12;

ip_address mapped_ipv4(std::array<std::uint8_t, 4> ipv4) noexcept {
  return {{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff, ipv4[0], ipv4[1], ipv4[2], ipv4[3]}};
}

}  // namespace

ip_address ip_address::of(const net::endpoint& place) noexcept {
  ip_address made = wildcard(false);
  if (place.is_ipv6()) {
    std::memcpy(made.bytes.data(),
                &reinterpret_cast<const sockaddr_in6*>(place.native())->sin6_addr,
                sizeof(in6_addr));
  } else {
    std::memcpy(&made.bytes[ipv4_offset],
                &reinterpret_cast<const sockaddr_in*>(place.native())->sin_addr, sizeof(in_addr));
  }
  return made;
}

ip_address ip_address::loopback(bool ipv6) noexcept {
  ip_address made = ipv6 ? ip_address{} : mapped_ipv4({IN_LOOPBACKNET, 0, 0, 0});
  made.bytes.back() = 1;
  return made;
}

ip_address ip_address::wildcard(bool ipv6) noexcept {
  return ipv6 ? ip_address{} : mapped_ipv4({});
}

bool ip_address::is_ipv6() const noexcept {
  return std::memcmp(bytes.data(), wildcard(false).bytes.data(), ipv4_offset) != 0;
}

ip_address ip_address::host() const noexcept {
  const bool is_loopback =
      is_ipv6() ? *this == loopback(true) : bytes[ipv4_offset] == IN_LOOPBACKNET;
  return is_loopback || is_wildcard() ? loopback(false) : *this;
}

socklen_t socket_address::store(int family, void* room, socklen_t size) const noexcept {
  const auto copy_out = [&](const auto& native) {
    std::memcpy(room, &native, std::min<std::size_t>(size, sizeof native));
    return static_cast<socklen_t>(sizeof native);
  };
  if (family == AF_INET6 || ip.is_ipv6()) {
    sockaddr_in6 native{};
    native.sin6_family = AF_INET6;
    native.sin6_port = htons(port);
    std::memcpy(&native.sin6_addr, ip.bytes.data(), sizeof native.sin6_addr);
    return copy_out(native);
  }
  sockaddr_in native{};
  native.sin_family = AF_INET;
  native.sin_port = htons(port);
  std::memcpy(&native.sin_addr, &ip.bytes[ipv4_offset], sizeof native.sin_addr);
  return copy_out(native);
}

}  // namespace whorl::detail
