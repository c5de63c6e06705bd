#pragma once

#include <netinet/in.h>
#include <sys/socket.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace whorl::net {

/// An IPv4 or IPv6 address, and a port. A plain value.
class endpoint {
 public:
  /// 0.0.0.0:0.
  endpoint() noexcept : storage_{.v6 = {}} { storage_.any.sa_family = AF_INET; }

  /// `address` is numeric: "192.0.2.7", "::1" or "fe80::1%eth0". Throws
  /// `std::system_error(invalid_argument)` for anything else.
  endpoint(std::string_view address, std::uint16_t port);

  /// The same, but gives nothing instead of throwing.
  static std::optional<endpoint> parse(std::string_view address, std::uint16_t port);

  /// Gives nothing for an address of another family.
  static std::optional<endpoint> from_native(const sockaddr* address, socklen_t size) noexcept;

  /// True also for an IPv4 address that is mapped into IPv6.
  [[nodiscard]] bool is_ipv6() const noexcept { return storage_.any.sa_family == AF_INET6; }

  /// In the byte order of the host.
  [[nodiscard]] std::uint16_t port() const noexcept;

  /// "127.0.0.1" or "::1".
  [[nodiscard]] std::string address() const;

  /// "127.0.0.1:80" or "[::1]:80".
  [[nodiscard]] std::string to_string() const;

  /// For system calls, which may write up to `native_capacity` bytes of either family there.
  [[nodiscard]] sockaddr* native() noexcept { return &storage_.any; }
  [[nodiscard]] const sockaddr* native() const noexcept { return &storage_.any; }
  [[nodiscard]] socklen_t native_size() const noexcept {
    return is_ipv6() ? sizeof(sockaddr_in6) : sizeof(sockaddr_in);
  }

  /// Room for an address of either family.
  static constexpr socklen_t native_capacity = sizeof(sockaddr_in6);

  bool operator==(const endpoint& other) const noexcept;

 private:
  union {
    sockaddr any;
    sockaddr_in v4;
    sockaddr_in6 v6;
  } storage_;
};

}  // namespace whorl::net
