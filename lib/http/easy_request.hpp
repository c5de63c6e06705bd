#pragma once

#include <whorl/http/client_options.hpp>
#include <whorl/http/errc.hpp>
#include <whorl/http/response.hpp>

#include "http/curl.hpp"
#include "http/hop.hpp"

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>

namespace whorl::detail {

/// How a host is reached.
struct http_route {
  /// Null leaves the choice to libcurl and the environment, and "" is none.
  const char* proxy = "";
  /// The host's addresses, separated by commas. Empty if it needs no lookup by us.
  std::string addresses{};
};

/// libcurl's handle for one hop, with all that the handle borrows. It knows libcurl's options and
/// codes, and nothing of tasks.
class easy_request {
 public:
  /// Throws `std::bad_alloc`, or `std::system_error` if libcurl refuses an option.
  easy_request(const http_hop& hop, const http_route& route, const http::client_options& options);

  [[nodiscard]] CURL* handle() const noexcept { return handle_.get(); }

  template <class Value>
  void set(CURLoption option, Value value) {
    if (const CURLcode refusal = curl_easy_setopt(handle(), option, value)) {
      throw std::system_error{http::errc::transfer_failed, curl_easy_strerror(refusal)};
    }
  }

  /// After a block of headers. Empty if that was only an interim response, such as 103.
  [[nodiscard]] std::optional<http::response_head> head(const http::url& url) const;

  /// The size that the body will have, if the headers tell.
  [[nodiscard]] std::optional<std::uint64_t> announced_size() const noexcept;

  /// Whether that is how libcurl says that one of its buffers has reached its limit.
  [[nodiscard]] static bool means_overflow(CURLcode code) noexcept;

  /// Why the transfer ended with `code`, and the same in libcurl's words.
  [[nodiscard]] std::error_code cause_of(CURLcode code) const noexcept;
  [[nodiscard]] std::string_view account_of(CURLcode code) const noexcept;

 private:
  void set_connection(const http::url& url, const http_route& route);
  void set_trust(const http::client_options& options);
  void set_method(const http_hop& hop);
  void set_headers(const http::header_list& headers);

  template <class Value>
  [[nodiscard]] Value info(CURLINFO wanted) const noexcept {
    Value value{};
    curl_easy_getinfo(handle(), wanted, &value);
    return value;
  }

  std::shared_ptr<const std::string> body_;
  curl_lines headers_;
  /// The others would go through a tunnel to the server, and past the proxy.
  curl_lines proxy_headers_;
  curl_lines addresses_;
  std::array<char, CURL_ERROR_SIZE> account_{};
  int socket_error_ = 0;
  easy_handle handle_{allocated(curl_easy_init())};
};

}  // namespace whorl::detail
