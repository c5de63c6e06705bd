#include <whorl/net/resolver.hpp>

#include <whorl/core/environment.hpp>
#include <whorl/core/yield.hpp>

#include "base/errc_category.hpp"
#include "net/dns_lookup.hpp"

#include <fmt/format.h>

namespace whorl::net {
namespace {

const char* message_of(dns_errc code) noexcept {
  switch (code) {
    case dns_errc::not_found:
      return "No such host";
    case dns_errc::server_failure:
      return "No DNS server gave an answer";
  }
  return nullptr;
}

/// Keeps URLs, "host:port" and mistyped addresses from being sent to a server.
bool is_host_name(std::string_view name) noexcept {
  constexpr std::size_t longest_name = 253;
  constexpr std::size_t longest_label = 63;
  constexpr std::string_view allowed =
      "0123456789-_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
  name.remove_suffix(name.ends_with('.') ? 1 : 0);
  while (name.size() <= longest_name) {
    const std::string_view label = name.substr(0, name.find('.'));
    if (label.empty() || label.size() > longest_label ||
        label.find_first_not_of(allowed) != std::string_view::npos) {
      break;
    }
    if (label.size() == name.size()) {
      return label.find_first_not_of("0123456789") != std::string_view::npos;
    }
    name.remove_prefix(label.size() + 1);
  }
  return false;
}

/// If one family is broken, the second attempt is then already in the other (RFC 8305).
std::vector<endpoint> alternate_families(const std::vector<endpoint>& found) {
  std::vector<endpoint> v6;
  std::vector<endpoint> v4;
  for (const endpoint& address : found) {
    (address.is_ipv6() ? v6 : v4).push_back(address);
  }
  std::vector<endpoint> ordered;
  for (std::size_t i = 0; ordered.size() < found.size(); ++i) {
    if (i < v6.size()) {
      ordered.push_back(v6[i]);
    }
    if (i < v4.size()) {
      ordered.push_back(v4[i]);
    }
  }
  return ordered;
}

outcome<std::vector<endpoint>> resolve_in_simulation(std::string_view host, std::uint16_t port) {
  if (host != "localhost") {
    return detail::cannot_simulate(fmt::format("a DNS lookup of {}", host));
  }
  return std::vector<endpoint>{{"::1", port}, {"127.0.0.1", port}};
}

fallible<std::vector<endpoint>> resolve_with(resolver_options options, std::string host,
                                             std::uint16_t port) {
  if (auto going = co_await attempt(checkpoint()); !going) {
    co_return going.take_error();
  }
  if (const std::optional<endpoint> numeric = endpoint::parse(host, port)) {
    co_return std::vector<endpoint>(1, *numeric);
  }
  if (!is_host_name(host)) {
    co_return failure{std::errc::invalid_argument,
                      fmt::format("resolve {:?} (neither a host name nor an address)", host)};
  }
  if (detail::is_simulated()) {
    co_return resolve_in_simulation(host, port);
  }
  auto found = co_await attempt(detail::look_up(options, host, port));
  if (!found) {
    co_return found.take_error();
  }
  co_return alternate_families(*found);
}

}  // namespace

std::error_code make_error_code(dns_errc code) noexcept {
  static const detail::errc_category<dns_errc, message_of> category{"whorl.dns"};
  return category.code_of(code);
}

resolver::resolver(resolver_options options) : options_{std::move(options)} {
  detail::expects(options_.timeout.count() > 0 && options_.attempts > 0,
                  "a resolver's timeout and attempts must be positive");
}

fallible<std::vector<endpoint>> resolver::resolve(std::string host, std::uint16_t port) const {
  return resolve_with(options_, std::move(host), port);
}

fallible<std::vector<endpoint>> resolve(std::string host, std::uint16_t port) {
  return resolver{}.resolve(std::move(host), port);
}

}  // namespace whorl::net
