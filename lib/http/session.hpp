#pragma once

#include <whorl/core/fallible.hpp>
#include <whorl/http/client_options.hpp>

#include "http/address_cache.hpp"
#include "http/easy_request.hpp"
#include "http/engine_pool.hpp"
#include "http/hop.hpp"

namespace whorl::detail {

/// What the copies of a client and all their requests share. Any thread may use it.
class http_session {
 public:
  /// Throws `std::system_error`.
  explicit http_session(http::client_options options);

  [[nodiscard]] const http::client_options& options() const noexcept { return options_; }

  /// Chooses the proxy, and looks up the host if there is none.
  fallible<http_route> route_for(const http_hop& hop);

  /// A transfer that may pause gets a connection to itself. On a shared one, older libcurls stall
  /// the other transfers with it, and newer ones go on reading into memory.
  engine_pool& engines_for(const http_hop& hop, body_mode mode) noexcept {
    return hop.has_source || mode == body_mode::streamed ? exclusive_ : multiplexed_;
  }

 private:
  const http::client_options options_;
  const bool environment_has_proxy_;
  address_cache addresses_{options_.resolver};
  engine_pool multiplexed_{http_engine::sharing::multiplexed};
  engine_pool exclusive_{http_engine::sharing::exclusive};
};

}  // namespace whorl::detail
