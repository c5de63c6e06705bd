#include "http/session.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <optional>
#include <string>
#include <utility>

namespace whorl::detail {
namespace {

/// The variables that libcurl reads.
bool environment_names_a_proxy() noexcept {
  constexpr std::array names{"http_proxy", "https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"};
  return std::ranges::any_of(names, [](const char* name) {
    const char* const value = std::getenv(name);
    return value != nullptr && *value != '\0';
  });
}

std::optional<std::uint32_t> ipv4_address_of(std::string_view host) {
  in_addr address{};
  if (::inet_pton(AF_INET, std::string{host}.c_str(), &address) != 1) {
    return std::nullopt;
  }
  return ntohl(address.s_addr);
}

/// libcurl knows these without asking anybody.
bool needs_lookup(std::string_view host) {
  return !host.starts_with('[') && !ipv4_address_of(host) && !host.ends_with(".localhost");
}

bool is_loopback(std::string_view host) {
  return host == "localhost" || host.ends_with(".localhost") || host == "[::1]" ||
         ipv4_address_of(host).value_or(0) >> 24U == IN_LOOPBACKNET;
}

}  // namespace

http_session::http_session(http::client_options options)
    : options_{std::move(options)}, environment_has_proxy_{environment_names_a_proxy()} {
  start_libcurl();
}

fallible<http_route> http_session::route_for(const http_hop& hop) {
  http_route route;
  if (options_.proxy) {
    route.proxy = options_.proxy->c_str();
  } else if (environment_has_proxy_ && !is_loopback(hop.url.host())) {
    route.proxy = nullptr;
  }
  if (route.proxy != nullptr && *route.proxy == '\0' && needs_lookup(hop.url.host())) {
    outcome<std::string> found =
        co_await attempt(addresses_.addresses_of(std::string{hop.url.host()}));
    if (!found) {
      const std::error_code cause = found.error().code();
      co_return cause ? hop.failed(cause, "looking up the host") : found.take_error();
    }
    route.addresses = std::move(*found);
  }
  co_return route;
}

}  // namespace whorl::detail
