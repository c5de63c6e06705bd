#include <whorl/http/errc.hpp>

#include <string>

namespace whorl::http {
namespace {

class http_category final : public std::error_category {
 public:
  [[nodiscard]] const char* name() const noexcept override { return "whorl::http"; }

  [[nodiscard]] std::string message(int code) const override {
    switch (static_cast<errc>(code)) {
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
        break;
    }
    return "The transfer failed";
  }
};

}  // namespace

std::error_code make_error_code(errc code) noexcept {
  static const http_category category;
  return {static_cast<int>(code), category};
}

}  // namespace whorl::http
