#include "tls/authority.hpp"

#include "tls/openssl.hpp"

#include <openssl/pem.h>
#include <openssl/x509v3.h>

namespace whorl::test {
namespace {

using detail::own_openssl;

std::string text_written_by(auto write) {
  const auto memory = own_openssl(BIO_new(BIO_s_mem()));
  write(memory.get());
  std::string text(BIO_ctrl_pending(memory.get()), '\0');
  BIO_read(memory.get(), text.data(), static_cast<int>(text.size()));
  return text;
}

}  // namespace

struct authority::certified_key {
  /// Without an issuer, it signs itself.
  certified_key(const certified_key* issuer, const std::string& name, int extension,
                const std::string& value, int days_left) {
    constexpr long day = 86'400;
    X509* const own = certificate.get();
    X509_set_version(own, X509_VERSION_3);
    X509_gmtime_adj(X509_getm_notBefore(own), -10 * day);
    X509_gmtime_adj(X509_getm_notAfter(own), days_left * day);
    X509_set_pubkey(own, key.get());
    X509_NAME* const subject = X509_NAME_new();
    X509_NAME_add_entry_by_txt(subject, "CN", MBSTRING_UTF8,
                               reinterpret_cast<const unsigned char*>(name.c_str()), -1, -1, 0);
    X509_set_subject_name(own, subject);
    X509_NAME_free(subject);
    X509_EXTENSION* const added = X509V3_EXT_conf_nid(nullptr, nullptr, extension, value.c_str());
    X509_add_ext(own, added, -1);
    X509_EXTENSION_free(added);
    const certified_key& signer = issuer != nullptr ? *issuer : *this;
    X509_set_issuer_name(own, X509_get_subject_name(signer.certificate.get()));
    X509_sign(own, signer.key.get(), EVP_sha256());
  }

  [[nodiscard]] std::string pem() const {
    return text_written_by([this](BIO* to) { PEM_write_bio_X509(to, certificate.get()); });
  }

  detail::openssl_ptr<EVP_PKEY> key =
      own_openssl(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"));
  detail::openssl_ptr<X509> certificate = own_openssl(X509_new());
};

authority::authority()
    : root_{std::make_unique<certified_key>(nullptr, "root", NID_basic_constraints, "CA:TRUE", 1)},
      intermediate_{std::make_unique<certified_key>(root_.get(), "intermediate",
                                                    NID_basic_constraints, "CA:TRUE", 1)} {}

authority::~authority() = default;

pem_pair authority::issue(const std::string& names, int days_left) const {
  const certified_key leaf{intermediate_.get(), names, NID_subject_alt_name, names, days_left};
  return {leaf.pem() + intermediate_->pem(), text_written_by([&](BIO* to) {
            PEM_write_bio_PrivateKey(to, leaf.key.get(), nullptr, nullptr, 0, nullptr, nullptr);
          })};
}

std::string authority::root_pem() const {
  return root_->pem();
}

}  // namespace whorl::test
