#pragma once

#include <whorl/core/fallible.hpp>
#include <whorl/http/request.hpp>
#include <whorl/http/response.hpp>

#include "http/engine_pool.hpp"
#include "http/session.hpp"
#include "http/transfer.hpp"

#include <cstddef>
#include <memory>
#include <string>

namespace whorl::detail {

/// A task's hold on a transfer, which its end aborts. One task may use it at a time.
class http_exchange {
 public:
  /// Starts the transfer. Throws `std::system_error`.
  http_exchange(std::shared_ptr<http_session> session, const http_hop& hop, const http_route& route,
                body_mode mode);
  ~http_exchange();

  /// Sends what `source` gives, if the hop has one, and waits for the headers. For a whole body
  /// it may wait for that too, which saves a wake-up.
  fallible<http::response_head> head(const http::body_source& source);

  /// Waits for `wanted`, and takes at most `most` bytes of the body.
  fallible<std::string> body(http_transfer::goal wanted, std::size_t most = std::string::npos);

 private:
  fallible<> upload(const http::body_source& source);

  std::shared_ptr<http_session> session_;
  engine_pool::seat engine_;
  std::shared_ptr<http_transfer> transfer_;
};

}  // namespace whorl::detail
