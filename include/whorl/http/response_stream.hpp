#pragma once

#include <whorl/core/fallible.hpp>
#include <whorl/http/response.hpp>

#include <cstddef>
#include <memory>
#include <span>
#include <string>

namespace whorl {
namespace detail {
class http_exchange;
}

namespace http {

/// A response whose body is still to be read. A reader that falls behind holds the server back.
/// Destroying the stream aborts what is left of the transfer, without waiting.
///
/// One task may read it at a time, and it may outlive its client. A transfer that fails gives the
/// bytes that came, and then throws `std::system_error` from every read. Cancelling a read loses
/// nothing, and leaves the transfer running. Reading one that is moved from throws `usage_error`.
class response_stream : public response_head {
 public:
  response_stream(response_head head, std::unique_ptr<detail::http_exchange> exchange) noexcept;
  response_stream(response_stream&& other) noexcept;
  response_stream& operator=(response_stream&& other) noexcept;
  ~response_stream();

  /// Waits for bytes, and gives all that have come, decompressed: none at the end.
  fallible<std::string> receive();

  /// Waits for bytes, and gives how many it has read: zero at the end, or if there is no room.
  fallible<std::size_t> read_some(std::span<std::byte> room);

  /// Waits for the rest of the body, up to the limit on a whole one.
  fallible<std::string> read_all();

 private:
  detail::http_exchange& exchange();

  std::unique_ptr<detail::http_exchange> exchange_;
};

}  // namespace http
}  // namespace whorl
