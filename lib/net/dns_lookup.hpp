#pragma once

#include <whorl/net/resolver.hpp>

namespace whorl::detail {

/// Asks c-ares for the addresses of a name, and gives them as they came.
fallible<std::vector<net::endpoint>> look_up(const net::resolver_options& options,
                                             const std::string& name, std::uint16_t port);

}  // namespace whorl::detail
