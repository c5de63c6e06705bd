#pragma once

#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <memory>
#include <new>
#include <string>
#include <string_view>

namespace whorl::detail {

/// How a certificate's names are matched, by a client and by a server that chooses one for it.
inline constexpr unsigned tls_host_flags = X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS;

struct openssl_deleter {
  void operator()(BIO* object) const noexcept { BIO_free(object); }
  void operator()(EVP_PKEY* object) const noexcept { EVP_PKEY_free(object); }
  void operator()(SSL* object) const noexcept { SSL_free(object); }
  void operator()(SSL_CTX* object) const noexcept { SSL_CTX_free(object); }
  void operator()(SSL_SESSION* object) const noexcept { SSL_SESSION_free(object); }
  void operator()(X509* object) const noexcept { X509_free(object); }
  void operator()(STACK_OF(X509) * object) const noexcept { sk_X509_pop_free(object, X509_free); }
};

template <class T>
using openssl_ptr = std::unique_ptr<T, openssl_deleter>;

/// Owns what an OpenSSL constructor returned, or throws `std::bad_alloc`.
template <class T>
openssl_ptr<T> own_openssl(T* made) {
  if (made == nullptr) {
    throw std::bad_alloc{};
  }
  return openssl_ptr<T>{made};
}

/// Whether this thread's latest OpenSSL error is that one. A reason is unique only in its library.
bool last_openssl_error_is(int library, int reason) noexcept;

/// Empties this thread's queue of OpenSSL errors, and gives the reason of the first.
std::string take_openssl_reason();

/// Throws `tls::errc::bad_credentials` with `what` and OpenSSL's reason.
[[noreturn]] void refuse_credentials(std::string_view what);

struct tls_identity {
  openssl_ptr<X509> certificate;
  openssl_ptr<STACK_OF(X509)> intermediates;
  openssl_ptr<EVP_PKEY> key;
};

struct tls_authorities {
  openssl_ptr<STACK_OF(X509)> certificates;
};

}  // namespace whorl::detail
