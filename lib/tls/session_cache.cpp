#include "tls/session_cache.hpp"

#include <ctime>
#include <utility>

namespace whorl::detail {
namespace {

constexpr std::size_t most_cached_hosts = 1024;

/// A resumed handshake checks no certificate, so the session must not outlast the one it began
/// with.
bool is_in_date(SSL_SESSION& session) noexcept {
  const X509* const peer = SSL_SESSION_get0_peer(&session);
  return peer != nullptr && ASN1_TIME_cmp_time_t(X509_get0_notAfter(peer), std::time(nullptr)) > 0;
}

}  // namespace

void tls_session_cache::keep(const std::string& host, const SSL_SESSION& session) noexcept {
  try {
    openssl_ptr<SSL_SESSION> copy = own_openssl(SSL_SESSION_dup(&session));
    const std::lock_guard lock{mutex_};
    if (by_host_.size() == most_cached_hosts && !by_host_.contains(host)) {
      by_host_.erase(by_host_.begin());
    }
    by_host_[host] = std::move(copy);
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the next handshake is full.
  }
}

openssl_ptr<SSL_SESSION> tls_session_cache::take(const std::string& host) {
  const std::lock_guard lock{mutex_};
  auto entry = by_host_.extract(host);
  if (!entry || !is_in_date(*entry.mapped())) {
    return nullptr;
  }
  openssl_ptr<SSL_SESSION> copy{SSL_SESSION_dup(entry.mapped().get())};
  if (SSL_SESSION_get_protocol_version(entry.mapped().get()) < TLS1_3_VERSION) {
    by_host_.insert(std::move(entry));
  }
  return copy;
}

}  // namespace whorl::detail
