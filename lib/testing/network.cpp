#include <whorl/testing/network.hpp>

#include "testing/simulation.hpp"

namespace whorl {
namespace {

detail::virtual_network::link link_of_hosts(std::string_view one, std::string_view other) {
  return detail::virtual_network::link_between(detail::ip_address::of({one, 0}),
                                               detail::ip_address::of({other, 0}));
}

}  // namespace

net::endpoint detail::parse_simulated_host(std::string_view address) {
  simulation::needed_by("testing::on_host");
  return {address, 0};
}

void testing::partition(std::string_view one, std::string_view other) {
  detail::simulation::needed_by("testing::partition")
      .network()
      .partition(link_of_hosts(one, other));
}

void testing::heal(std::string_view one, std::string_view other) {
  detail::simulation::needed_by("testing::heal").network().heal(link_of_hosts(one, other));
}

void testing::reset_connections(std::string_view one, std::string_view other) {
  detail::simulation::needed_by("testing::reset_connections")
      .sockets()
      .reset_connections(link_of_hosts(one, other));
}

}  // namespace whorl
