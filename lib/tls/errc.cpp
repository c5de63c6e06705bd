#include <whorl/tls/errc.hpp>

#include <string>

namespace whorl::tls {
namespace {

class tls_category final : public std::error_category {
 public:
  [[nodiscard]] const char* name() const noexcept override { return "whorl.tls"; }

  [[nodiscard]] std::string message(int code) const override {
    switch (static_cast<errc>(code)) {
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
    return "Unknown error";
  }
};

}  // namespace

std::error_code make_error_code(errc code) noexcept {
  static const tls_category category;
  return {static_cast<int>(code), category};
}

}  // namespace whorl::tls
