#include <whorl/tls/credentials.hpp>
#include <whorl/tls/errc.hpp>

#include <tuple>

int main() {
  try {
    std::ignore = whorl::tls::authorities::from_pem("no certificate");
  } catch (const std::system_error& refusal) {
    return refusal.code() == whorl::tls::errc::bad_credentials ? 0 : 1;
  }
  return 1;
}
