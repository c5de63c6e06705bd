#include <whorl/http/errc.hpp>

#include "base/errc_category.hpp"

namespace whorl::http {
namespace {

const char* message_of(errc code) noexcept {
  switch (code) {
    case errc::bad_url:
      return "Not a valid absolute URL";
    case errc::unsupported_scheme:
      return "Only http and https are supported";
    case errc::bad_request:
      return "The request is not valid";
    case errc::untrusted_certificate:
      return "The server's certificate is not trusted";
    case errc::tls_failed:
      return "TLS failed";
    case errc::connection_lost:
      return "The connection was lost";
    case errc::bad_response:
      return "The response is not valid";
    case errc::body_too_large:
      return "The body is too large";
    case errc::too_many_redirects:
      return "Too many redirects";
    case errc::transfer_failed:
      return "The transfer failed";
  }
  return nullptr;
}

}  // namespace

std::error_code make_error_code(errc code) noexcept {
  static const detail::errc_category<errc, message_of> category{"whorl.http"};
  return category.code_of(code);
}

}  // namespace whorl::http
