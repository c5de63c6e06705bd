#pragma once

#include <whorl/core/fallible.hpp>
#include <whorl/net/endpoint.hpp>

#include <chrono>
#include <cstdint>
#include <string>
#include <system_error>
#include <type_traits>
#include <vector>

namespace whorl::net {

/// Why a name has no address. Servers that stay silent give `std::errc::timed_out`.
enum class dns_errc {
  /// The name does not exist, or has no address.
  not_found = 1,
  /// No server could be reached, or none gave a usable answer. Trying later may help.
  server_failure,
};

/// Lets a `dns_errc` be compared with a `std::error_code`.
std::error_code make_error_code(dns_errc code) noexcept;

/// Whom a `resolver` asks, and how patiently.
struct resolver_options {
  /// If there are any, they stand in for the servers and search domains of /etc/resolv.conf.
  std::vector<endpoint> servers{};

  /// How long the first query to each server may take. Each further round waits about twice as
  /// long. Newer versions of c-ares wait 250 ms at least.
  std::chrono::milliseconds timeout = std::chrono::seconds{2};

  /// How many rounds there are.
  int attempts = 3;
};

/// Looks names up in /etc/hosts and in the DNS. A plain value, with no cache and no thread. Any
/// number of tasks may use one at once.
class resolver {
 public:
  resolver() = default;

  /// Throws `usage_error` unless the timeout and the attempts are positive.
  explicit resolver(resolver_options options);

  /// Gives the addresses of `host`, each with `port`, in the order in which to try them: IPv6 and
  /// IPv4 in turn. There is at least one. A numeric address is given back without a lookup.
  ///
  /// Throws a `dns_errc`, `timed_out`, or `invalid_argument` for what cannot be a host name.
  /// Cancelling it abandons the lookup at once.
  fallible<std::vector<endpoint>> resolve(std::string host, std::uint16_t port) const;

 private:
  resolver_options options_;
};

/// `resolver{}.resolve(host, port)`.
fallible<std::vector<endpoint>> resolve(std::string host, std::uint16_t port);

}  // namespace whorl::net

template <>
struct std::is_error_code_enum<whorl::net::dns_errc> : std::true_type {};
