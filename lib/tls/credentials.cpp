#include <whorl/tls/credentials.hpp>

#include <whorl/tls/errc.hpp>

#include "tls/openssl.hpp"

#include <fmt/format.h>
#include <openssl/err.h>
#include <openssl/pem.h>

#include <algorithm>
#include <cerrno>
#include <fstream>

namespace whorl::tls {
namespace {

using detail::openssl_ptr;
using detail::own_openssl;
using detail::refuse_credentials;

/// OpenSSL passes in silence over a certificate whose first line is indented, or follows a
/// byte-order mark, as happens when files are pasted together.
std::string with_bare_lines(std::string_view text) {
  constexpr std::string_view margin = " \t\xEF\xBB\xBF";
  std::string bare;
  while (!text.empty()) {
    text.remove_prefix(std::min(text.find_first_not_of(margin), text.size()));
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    bare.append(line).push_back('\n');
    text.remove_prefix(line.size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(text.size(), 1));
  }
  return bare;
}

struct pem_source {
  explicit pem_source(std::string_view given, std::string origin = "PEM text")
      : text{own_openssl(BIO_new(BIO_s_mem()))}, name{std::move(origin)} {
    if (given.find("-----BEGIN ") == std::string_view::npos) {
      throw std::system_error{errc::bad_credentials,
                              fmt::format("read {} (it is not PEM: no line has -----BEGIN)", name)};
    }
    const std::string bare = with_bare_lines(given);
    std::size_t written = 0;
    if (BIO_write_ex(text.get(), bare.data(), bare.size(), &written) != 1) {
      throw std::bad_alloc{};
    }
    BIO_set_mem_eof_return(text.get(), 0);
  }

  openssl_ptr<BIO> text;
  std::string name;
};

pem_source open_pem(const std::filesystem::path& path) {
  std::ifstream file{path};
  std::string text;
  for (std::string line; std::getline(file, line);) {
    text.append(line).push_back('\n');
  }
  if (!file.eof()) {
    throw std::system_error{errno, std::generic_category(), "read " + path.string()};
  }
  return pem_source{text, path.string()};
}

/// Without this, OpenSSL would ask at the terminal.
int decline_passphrase(char* /*buffer*/, int /*size*/, int /*writing*/, void* asked) {
  *static_cast<bool*>(asked) = true;
  return -1;
}

openssl_ptr<STACK_OF(X509)> read_certificates(const pem_source& source) {
  ERR_clear_error();
  auto certificates = own_openssl(sk_X509_new_null());
  bool asked = false;
  // The plain reader would pass over a "TRUSTED CERTIFICATE" in silence.
  while (X509* next =
             PEM_read_bio_X509_AUX(source.text.get(), nullptr, decline_passphrase, &asked)) {
    if (sk_X509_push(certificates.get(), next) == 0) {
      X509_free(next);
      throw std::bad_alloc{};
    }
  }
  if (sk_X509_num(certificates.get()) == 0 ||
      !detail::last_openssl_error_is(ERR_LIB_PEM, PEM_R_NO_START_LINE)) {
    refuse_credentials("read PEM certificates from " + source.name);
  }
  ERR_clear_error();
  return certificates;
}

auto read_identity(const pem_source& chain, const pem_source& key) {
  auto parsed = std::make_shared<detail::tls_identity>();
  parsed->intermediates = read_certificates(chain);
  parsed->certificate.reset(sk_X509_shift(parsed->intermediates.get()));
  bool encrypted = false;
  parsed->key.reset(
      PEM_read_bio_PrivateKey(key.text.get(), nullptr, decline_passphrase, &encrypted));
  if (!parsed->key) {
    refuse_credentials(encrypted ? fmt::format("the key in {} needs a passphrase", key.name)
                                 : "read a PEM private key from " + key.name);
  }
  if (X509_check_private_key(parsed->certificate.get(), parsed->key.get()) != 1) {
    refuse_credentials(fmt::format("the key in {} is not that of the first certificate in {}",
                                   key.name, chain.name));
  }
  return parsed;
}

auto read_authorities(const pem_source& bundle) {
  auto parsed = std::make_shared<detail::tls_authorities>();
  parsed->certificates = read_certificates(bundle);
  return parsed;
}

}  // namespace

identity identity::from_files(const std::filesystem::path& chain,
                              const std::filesystem::path& key) {
  const pem_source certificates = open_pem(chain);
  return identity{read_identity(certificates, open_pem(key))};
}

identity identity::from_pem(std::string_view chain, std::string_view key) {
  return identity{read_identity(pem_source{chain}, pem_source{key})};
}

authorities authorities::from_file(const std::filesystem::path& bundle) {
  return authorities{read_authorities(open_pem(bundle))};
}

authorities authorities::from_pem(std::string_view bundle) {
  return authorities{read_authorities(pem_source{bundle})};
}

}  // namespace whorl::tls
