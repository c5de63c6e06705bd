#include <whorl/net/endpoint.hpp>

#include <arpa/inet.h>
#include <fmt/compile.h>
#include <fmt/format.h>
#include <net/if.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstring>
#include <system_error>

namespace whorl::net {
namespace {

/// An interface's name or number. Zero if it is neither.
std::uint32_t parse_zone(std::string_view zone) {
  std::uint32_t number = 0;
  const char* const end = std::to_address(zone.end());
  if (std::from_chars(std::to_address(zone.begin()), end, number).ptr == end) {
    return number;
  }
  return ::if_nametoindex(std::string{zone}.c_str());
}

}  // namespace

endpoint::endpoint(std::string_view address, std::uint16_t port) : endpoint{} {
  const std::optional<endpoint> parsed = parse(address, port);
  if (!parsed) {
    throw std::system_error{std::make_error_code(std::errc::invalid_argument),
                            fmt::format("{:?} is not a numeric IPv4 or IPv6 address", address)};
  }
  *this = *parsed;
}

std::optional<endpoint> endpoint::parse(std::string_view address, std::uint16_t port) {
  if (address.size() > INET6_ADDRSTRLEN + IF_NAMESIZE || address.find('\0') != std::string::npos) {
    return std::nullopt;
  }
  endpoint made;
  if (::inet_pton(AF_INET, std::string{address}.c_str(), &made.storage_.v4.sin_addr) == 1) {
    made.storage_.v4.sin_port = htons(port);
    return made;
  }
  sockaddr_in6& v6 = made.storage_.v6;
  const std::size_t percent = address.find('%');
  if (::inet_pton(AF_INET6, std::string{address.substr(0, percent)}.c_str(), &v6.sin6_addr) != 1) {
    return std::nullopt;
  }
  if (percent != std::string::npos) {
    v6.sin6_scope_id = parse_zone(address.substr(percent + 1));
    if (v6.sin6_scope_id == 0) {
      return std::nullopt;
    }
  }
  v6.sin6_family = AF_INET6;
  v6.sin6_port = htons(port);
  return made;
}

std::optional<endpoint> endpoint::from_native(const sockaddr* address, socklen_t size) noexcept {
  endpoint made;
  std::memcpy(&made.storage_, address, std::min(size, native_capacity));
  const bool is_ip = made.is_ipv6() || made.storage_.any.sa_family == AF_INET;
  return is_ip && size >= made.native_size() ? std::optional{made} : std::nullopt;
}

std::uint16_t endpoint::port() const noexcept {
  return ntohs(is_ipv6() ? storage_.v6.sin6_port : storage_.v4.sin_port);
}

std::string endpoint::address() const {
  if (!is_ipv6()) {
    // Every accepted connection is named so, and inet_ntop would go through sprintf.
    const auto parts = std::bit_cast<std::array<std::uint8_t, 4>>(storage_.v4.sin_addr);
    return fmt::format(FMT_COMPILE("{}.{}.{}.{}"), parts[0], parts[1], parts[2], parts[3]);
  }
  std::array<char, INET6_ADDRSTRLEN> text{};
  ::inet_ntop(AF_INET6, &storage_.v6.sin6_addr, text.data(), text.size());
  const std::uint32_t zone = storage_.v6.sin6_scope_id;
  return zone == 0 ? std::string{text.data()} : fmt::format("{}%{}", text.data(), zone);
}

std::string endpoint::to_string() const {
  return is_ipv6() ? fmt::format("[{}]:{}", address(), port())
                   : fmt::format(FMT_COMPILE("{}:{}"), address(), port());
}

bool endpoint::operator==(const endpoint& other) const noexcept {
  if (is_ipv6() != other.is_ipv6() || port() != other.port()) {
    return false;
  }
  if (!is_ipv6()) {
    return storage_.v4.sin_addr.s_addr == other.storage_.v4.sin_addr.s_addr;
  }
  return storage_.v6.sin6_scope_id == other.storage_.v6.sin6_scope_id &&
         std::ranges::equal(storage_.v6.sin6_addr.s6_addr, other.storage_.v6.sin6_addr.s6_addr);
}

}  // namespace whorl::net
