#pragma once

#include <whorl/core/task.hpp>
#include <whorl/http/header_list.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>

namespace whorl::http {

/// Gives the next piece of a body each time it is awaited, and an empty string at the end.
using body_source = std::function<task<std::string>()>;

/// What `client::send` and `client::open` take. A plain value.
struct request {
  request(std::string verb, std::string location)
      : method{std::move(verb)}, url{std::move(location)} {}

  /// "GET" or any other token, and an absolute http or https URL.
  std::string method;
  std::string url;

  /// The client writes `Content-Length` and `Transfer-Encoding` itself, and refuses them here.
  header_list headers;

  /// Sent as it is.
  std::string body;

  /// Takes the place of `body`. It is awaited only as fast as the server reads, and is cancelled if
  /// the server refuses the request. What it throws aborts the request, and reaches the caller.
  body_source source;

  /// How many bytes `source` will give, for a server that wants to know beforehand.
  std::optional<std::uint64_t> source_size;

  /// Replaces the client's limit on the response's body, and holds for a streamed one too.
  std::optional<std::size_t> max_body_size;

  /// Replaces the client's limit.
  std::optional<std::size_t> max_redirects;
};

}  // namespace whorl::http
