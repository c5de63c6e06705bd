#pragma once

#include <whorl/core/fallible.hpp>
#include <whorl/http/client_options.hpp>
#include <whorl/http/request.hpp>
#include <whorl/http/response.hpp>
#include <whorl/http/response_stream.hpp>

#include <memory>
#include <string>

namespace whorl {
namespace detail {
class http_session;
}

namespace http {

/// Makes HTTP and HTTPS requests, and keeps their connections for further ones. It has no thread or
/// task of its own: the tasks that wait for responses do its work.
///
/// This is a handle: copies share the connections, none is ever empty, and requests may outlive
/// them all. Any number of tasks may use one at once, on any worker.
///
/// A request that gets no response throws `std::system_error`, whose message has the URL and the
/// cause; see `errc`. Cancelling one aborts it at once, though the server may already have acted on
/// it. Nothing times out by itself but an attempt to connect, so use `with_timeout`.
class client {
 public:
  /// Needs no runtime. Throws `std::system_error` if libcurl cannot start.
  client();
  explicit client(client_options options);
  client(const client&) = default;
  client& operator=(const client&) = default;

  /// Sends a request, follows redirects, and gives the whole response.
  fallible<response> send(request wanted) const;

  /// As `send`, for a GET.
  fallible<response> get(std::string url, header_list headers = {}) const;

  /// As `send`, for a POST. No `Content-Type` is sent but one in `headers`.
  fallible<response> post(std::string url, std::string body, header_list headers = {}) const;

  /// As `send`, but gives the response as soon as its headers are there and `source` has ended.
  fallible<response_stream> open(request wanted) const;

  /// As `open`, for a GET.
  fallible<response_stream> open(std::string url) const;

 private:
  std::shared_ptr<detail::http_session> session_;
};

}  // namespace http
}  // namespace whorl
