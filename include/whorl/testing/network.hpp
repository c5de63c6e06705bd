#pragma once

// Hosts, and faults between them, in the network of a simulation. A host is a numeric address, and
// all loopback addresses are one host. These throw `usage_error` outside a simulation, and
// `std::system_error` for an address that is not numeric.

#include <whorl/core/fallible.hpp>
#include <whorl/net/endpoint.hpp>
#include <whorl/scope/task_local.hpp>

#include <string_view>
#include <utility>

namespace whorl {
namespace detail {

[[gnu::visibility("default")]] inline const task_local<net::endpoint> simulated_host;

net::endpoint parse_simulated_host(std::string_view address);

}  // namespace detail

namespace testing {

/// Awaits `operand` on the host with that address: the sockets that it and its children open send
/// from there, and a wildcard address means that host. Other tasks are on the loopback host.
template <awaitable Operand>
auto on_host(std::string_view address, Operand&& operand) {
  return detail::simulated_host.with(detail::parse_simulated_host(address),
                                     std::forward<Operand>(operand));
}

/// Lets nothing pass between two hosts until `heal`. Datagrams are lost. TCP keeps trying, and
/// fails with `timed_out` after two minutes for a connect and fifteen for anything else.
void partition(std::string_view one, std::string_view other);

/// Ends the partition between two hosts, if there is one.
void heal(std::string_view one, std::string_view other);

/// Resets every TCP connection between two hosts, at both ends.
void reset_connections(std::string_view one, std::string_view other);

}  // namespace testing
}  // namespace whorl
