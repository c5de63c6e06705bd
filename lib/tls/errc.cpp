#include <whorl/tls/errc.hpp>

#include "base/errc_category.hpp"

namespace whorl::tls {
namespace {

const char* message_of(errc code) noexcept {
  switch (code) {
    case errc::truncated:
      return "The connection ended without a TLS close";
    case errc::untrusted_certificate:
      return "The peer's certificate is not trusted";
    case errc::expired_certificate:
      return "The peer's certificate is out of date";
    case errc::wrong_host:
      return "The certificate is for another host";
    case errc::protocol_error:
      return "TLS protocol error";
    case errc::bad_credentials:
      return "Unusable certificate or key";
  }
  return nullptr;
}

}  // namespace

std::error_code make_error_code(errc code) noexcept {
  static const detail::errc_category<errc, message_of> category{"whorl.tls"};
  return category.code_of(code);
}

}  // namespace whorl::tls
