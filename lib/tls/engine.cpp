#include "tls/engine.hpp"

#include <openssl/err.h>

#include <utility>

namespace whorl::detail {
namespace {

/// Well above what one write leaves in `outgoing`.
constexpr std::size_t most_unsent = std::size_t{256} * 1024;

tls_engine& engine_of(BIO* bio) noexcept {
  return *static_cast<tls_engine*>(BIO_get_data(bio));
}

int take_incoming(BIO* bio, char* into, std::size_t size, std::size_t* taken) noexcept {
  BIO_clear_retry_flags(bio);
  *taken = engine_of(bio).incoming.take(std::as_writable_bytes(std::span{into, size}));
  if (*taken == 0) {
    BIO_set_retry_read(bio);
  }
  return static_cast<int>(*taken != 0);
}

int add_outgoing(BIO* bio, const char* bytes, std::size_t size, std::size_t* added) noexcept {
  BIO_clear_retry_flags(bio);
  try {
    engine_of(bio).outgoing.append(std::as_bytes(std::span{bytes, size}));
  } catch (const std::bad_alloc&) {
    engine_of(bio).is_out_of_memory = true;
    return 0;
  }
  *added = size;
  return 1;
}

long answer_control(BIO* /*bio*/, int request, long /*number*/, void* /*pointer*/) noexcept {
  return static_cast<long>(request == BIO_CTRL_FLUSH);
}

/// Connects OpenSSL to the two queues. It is never freed, since a connection may be static.
const BIO_METHOD* queue_method() {
  static const BIO_METHOD* const method = [] {
    BIO_METHOD* const made = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "whorl");
    if (made == nullptr) {
      throw std::bad_alloc{};
    }
    BIO_meth_set_read_ex(made, take_incoming);
    BIO_meth_set_write_ex(made, add_outgoing);
    BIO_meth_set_ctrl(made, answer_control);
    return made;
  }();
  return method;
}

tls::errc code_of_verdict(long verdict) noexcept {
  switch (verdict) {
    case X509_V_ERR_HOSTNAME_MISMATCH:
    case X509_V_ERR_IP_ADDRESS_MISMATCH:
      return tls::errc::wrong_host;
    case X509_V_ERR_CERT_HAS_EXPIRED:
    case X509_V_ERR_CERT_NOT_YET_VALID:
      return tls::errc::expired_certificate;
    default:
      return tls::errc::untrusted_certificate;
  }
}

}  // namespace

tls_engine::tls_engine(std::shared_ptr<const tls_settings> settings)
    : settings_{std::move(settings)}, ssl_{own_openssl(SSL_new(settings_->context.get()))} {
  BIO* const queues = own_openssl(BIO_new(queue_method())).release();
  BIO_set_data(queues, this);
  BIO_set_init(queues, 1);
  SSL_set_bio(ssl_.get(), queues, queues);
}

void tls_engine::become_server() noexcept {
  SSL_set_accept_state(ssl_.get());
}

bool tls_engine::become_client_of(std::string host) {
  SSL_set_connect_state(ssl_.get());
  if (host.ends_with('.')) {
    host.pop_back();
  }
  // To OpenSSL, no name means no check, and a leading dot means any subdomain.
  if (host.empty() || host.starts_with('.') || host.find('\0') != std::string::npos) {
    return false;
  }
  X509_VERIFY_PARAM* const checks = SSL_get0_param(ssl_.get());
  X509_VERIFY_PARAM_set_hostflags(checks, tls_host_flags);
  // An address is checked as one, and SNI may not carry it.
  if (X509_VERIFY_PARAM_set1_ip_asc(checks, host.c_str()) != 1 &&
      (X509_VERIFY_PARAM_set1_host(checks, host.data(), host.size()) != 1 ||
       SSL_ctrl(ssl_.get(), SSL_CTRL_SET_TLSEXT_HOSTNAME, TLSEXT_NAMETYPE_host_name, host.data()) !=
           1)) {
    ERR_clear_error();
    return false;
  }
  host_ = std::move(host);
  if (settings_->sessions) {
    SSL_set_session(ssl_.get(), settings_->sessions->take(host_).get());
  }
  return true;
}

int tls_engine::keep_session(SSL* connection, SSL_SESSION* session) noexcept {
  const tls_engine& engine = engine_of(SSL_get_rbio(connection));
  engine.settings_->sessions->keep(engine.host_, *session);
  return 0;  // No reference has been taken.
}

template <class Call>
tls_engine::status tls_engine::step(Call call) {
  if (has_failed()) {
    return status::failed;
  }
  // The queue is the thread's, and SSL_get_error would blame us for what others have left there.
  if (ERR_peek_error() != 0) {
    ERR_clear_error();
  }
  const int returned = call();
  if (is_out_of_memory) {
    ERR_clear_error();
    problem_.code = std::make_error_code(std::errc::not_enough_memory);
    problem_.reason = "no memory";
    return status::failed;
  }
  if (returned > 0) {
    return status::done;
  }
  switch (SSL_get_error(ssl_.get(), returned)) {
    case SSL_ERROR_WANT_READ:
      return status::needs_input;
    case SSL_ERROR_ZERO_RETURN:
      if (SSL_in_init(ssl_.get()) == 0) {
        return status::closed_by_peer;
      }
      problem_ = {tls::errc::protocol_error, "the peer closed in the middle of a handshake"};
      return status::failed;
    default:
      problem_ = diagnose();
      return status::failed;
  }
}

tls_engine::problem tls_engine::diagnose() const {
  if (last_openssl_error_is(ERR_LIB_SSL, SSL_R_CERTIFICATE_VERIFY_FAILED)) {
    ERR_clear_error();
    const long verdict = SSL_get_verify_result(ssl_.get());
    return {code_of_verdict(verdict), X509_verify_cert_error_string(verdict)};
  }
  const bool has_none = last_openssl_error_is(ERR_LIB_SSL, SSL_R_PEER_DID_NOT_RETURN_A_CERTIFICATE);
  return {has_none ? tls::errc::untrusted_certificate : tls::errc::protocol_error,
          take_openssl_reason()};
}

tls_engine::status tls_engine::handshake() {
  return step([&] { return SSL_do_handshake(ssl_.get()); });
}

tls_engine::status tls_engine::read(std::span<std::byte> into, std::size_t& total) {
  total = 0;
  // Asking with nothing to decrypt would cost about as much as a record does.
  while (total < into.size() && (!incoming.empty() || SSL_has_pending(ssl_.get()) != 0)) {
    const std::span<std::byte> rest = into.subspan(total);
    std::size_t count = 0;
    const auto call = [&] { return SSL_read_ex(ssl_.get(), rest.data(), rest.size(), &count); };
    if (step(call) != status::done) {
      break;
    }
    total += count;
  }
  // Reading is answered with a warning for each request to renegotiate. They must not pile up.
  if (outgoing.size() > most_unsent && !has_failed()) {
    problem_ = {tls::errc::protocol_error, "the peer asks for answers that it does not read"};
  }
  if (total != 0) {
    return status::done;
  }
  if (has_failed()) {
    return status::failed;
  }
  return is_closed_by_peer() ? status::closed_by_peer : status::needs_input;
}

bool tls_engine::is_closed_by_peer() const noexcept {
  return !has_failed() && (SSL_get_shutdown(ssl_.get()) & SSL_RECEIVED_SHUTDOWN) != 0;
}

tls_engine::status tls_engine::write(std::span<const std::byte> plain) {
  std::size_t count = 0;
  return step([&] { return SSL_write_ex(ssl_.get(), plain.data(), plain.size(), &count); });
}

tls_engine::status tls_engine::close() {
  // A session ticket that has arrived in part must be finished first.
  if (const status state = handshake(); state != status::done) {
    return state;
  }
  return step([&] { return SSL_shutdown(ssl_.get()) >= 0 ? 1 : -1; });
}

bool tls_engine::owes_only_tickets() const noexcept {
  return SSL_is_server(ssl_.get()) == 1 && SSL_version(ssl_.get()) >= TLS1_3_VERSION;
}

bool tls_engine::is_resumed() const noexcept {
  return SSL_session_reused(ssl_.get()) == 1;
}

std::string tls_engine::protocol() const {
  const unsigned char* name = nullptr;
  unsigned length = 0;
  SSL_get0_alpn_selected(ssl_.get(), &name, &length);
  return {name, name + length};
}

std::string tls_engine::server_name() const {
  const char* const name = SSL_get_servername(ssl_.get(), TLSEXT_NAMETYPE_host_name);
  return name != nullptr ? name : "";
}

std::string tls_engine::version() const {
  return SSL_get_version(ssl_.get());
}

std::string tls_engine::peer_subject() const {
  const X509* const certificate = SSL_get0_peer_certificate(ssl_.get());
  if (certificate == nullptr) {
    return {};
  }
  const auto text = own_openssl(BIO_new(BIO_s_mem()));
  X509_NAME_print_ex(text.get(), X509_get_subject_name(certificate), 0,
                     XN_FLAG_RFC2253 & ~ASN1_STRFLGS_ESC_MSB);
  std::string subject(BIO_ctrl_pending(text.get()), '\0');
  BIO_read(text.get(), subject.data(), static_cast<int>(subject.size()));
  return subject;
}

}  // namespace whorl::detail
