#pragma once

#include <whorl/core/outcome.hpp>
#include <whorl/http/client_options.hpp>
#include <whorl/http/request.hpp>
#include <whorl/http/response.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>

namespace whorl::detail {

/// A request that has been checked, as it stands on one step of its way through redirects.
///
/// They are followed here, not by libcurl, so that whorl can look up each host on the way.
struct http_hop {
  /// Takes all but the source from `wanted`. Fails if it cannot be sent as it is.
  static outcome<http_hop> first(http::request& wanted, const http::client_options& options);

  /// Whether this is a redirect to go on from, and so no response for the caller.
  [[nodiscard]] bool follows(const http::response_head& head) const noexcept;

  /// Becomes the request that such a redirect asks for.
  outcome<> follow(const http::response_head& redirect);

  /// "GET http://host/path (detail): cause"
  [[nodiscard]] failure failed(std::error_code cause, std::string_view detail = {}) const;

  std::string method;
  http::url url;
  http::header_list headers;

  /// Null if there is none. An aborted transfer may use it for a moment after its task has gone.
  std::shared_ptr<const std::string> body;
  bool has_source;
  std::optional<std::uint64_t> source_size;

  std::size_t max_whole_size;
  std::size_t max_streamed_size;
  std::size_t max_redirects;

  std::size_t redirects = 0;
  /// Set once there has been a redirect.
  std::string first_url{};
};

}  // namespace whorl::detail
