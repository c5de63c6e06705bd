#pragma once

#include <whorl/net/endpoint.hpp>

#include <array>
#include <compare>
#include <cstdint>

namespace whorl::detail {

/// An IP address of either version, with IPv4 in its mapped form.
struct ip_address {
  static ip_address of(const net::endpoint& place) noexcept;
  static ip_address loopback(bool ipv6) noexcept;
  static ip_address wildcard(bool ipv6) noexcept;

  [[nodiscard]] bool is_ipv6() const noexcept;
  [[nodiscard]] bool is_wildcard() const noexcept { return *this == wildcard(is_ipv6()); }

  /// The address that stands for its host: the same for all that mean "this machine".
  [[nodiscard]] ip_address host() const noexcept;

  // NOLINTNEXTLINE(modernize-use-nullptr): a false alarm in the defaulted body.
  auto operator<=>(const ip_address&) const = default;

  std::array<std::uint8_t, 16> bytes{};
};

struct socket_address {
  static socket_address of(const net::endpoint& place) noexcept {
    return {ip_address::of(place), place.port()};
  }

  /// Writes it as a socket of that family sees it, and gives the size.
  socklen_t store(int family, void* room, socklen_t size) const noexcept;

  bool operator==(const socket_address&) const = default;

  ip_address ip;
  std::uint16_t port = 0;
};

}  // namespace whorl::detail
