#include "tls/openssl.hpp"

#include <whorl/tls/errc.hpp>

#include <fmt/format.h>
#include <openssl/err.h>

namespace whorl::detail {

bool last_openssl_error_is(int library, int reason) noexcept {
  const unsigned long error = ERR_peek_last_error();
  return ERR_GET_LIB(error) == library && ERR_GET_REASON(error) == reason;
}

std::string take_openssl_reason() {
  const char* const reason = ERR_reason_error_string(ERR_peek_error());
  ERR_clear_error();
  return reason != nullptr ? reason : "no reason given";
}

void refuse_credentials(std::string_view what) {
  throw std::system_error{tls::errc::bad_credentials,
                          fmt::format("{} ({})", what, take_openssl_reason())};
}

}  // namespace whorl::detail
