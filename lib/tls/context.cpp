#include <whorl/tls/context.hpp>

#include <whorl/base/contract.hpp>

#include "tls/engine.hpp"
#include "tls/settings.hpp"

#include <algorithm>
#include <array>
#include <climits>

namespace whorl::tls {
namespace {

using detail::tls_access;
using detail::tls_settings;

std::shared_ptr<tls_settings> make_settings(const SSL_METHOD* role,
                                            const std::vector<std::string>& protocols) {
  auto settings = std::make_shared<tls_settings>();
  settings->context = detail::own_openssl(SSL_CTX_new(role));
  SSL_CTX* const context = settings->context.get();
  // The system's configuration may ask for more than this, but not for less.
  if (SSL_CTX_get_min_proto_version(context) < TLS1_2_VERSION) {
    SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  }
  SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_COMPRESSION);
  SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
  SSL_CTX_set_read_ahead(context, 1);
  // Clients resume by ticket, which costs the server no memory.
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);

  for (const std::string& name : protocols) {
    detail::expects(!name.empty() && name.size() <= UCHAR_MAX,
                    "the name of an ALPN protocol must have 1 to 255 bytes");
    settings->protocols.push_back(static_cast<unsigned char>(name.size()));
    settings->protocols.insert(settings->protocols.end(), name.begin(), name.end());
  }
  return settings;
}

void present(SSL_CTX* context, const identity& own) {
  const auto& [certificate, intermediates, key] = *tls_access::parsed(own);
  if (SSL_CTX_use_cert_and_key(context, certificate.get(), key.get(), intermediates.get(), 1) !=
      1) {
    detail::refuse_credentials("use a certificate");
  }
}

void require_certificate(SSL_CTX* context, const authorities& trusted) {
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nullptr);
  const detail::tls_authorities* const named = tls_access::parsed(trusted);
  if (named == nullptr) {
    if (SSL_CTX_set_default_verify_paths(context) != 1) {
      detail::refuse_credentials("load the system's authorities");
    }
    return;
  }
  // Whatever was named as an authority is one, even if it is not self-signed.
  X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(context), X509_V_FLAG_PARTIAL_CHAIN);
  const auto* const certificates = named->certificates.get();
  for (int i = 0; i < sk_X509_num(certificates); ++i) {
    if (X509_STORE_add_cert(SSL_CTX_get_cert_store(context), sk_X509_value(certificates, i)) != 1) {
      detail::refuse_credentials("trust an authority");
    }
  }
}

int choose_identity(SSL* connection, void* settings) {
  const auto& identities = static_cast<const tls_settings*>(settings)->identities;
  const char* const name = SSL_get_servername(connection, TLSEXT_NAMETYPE_host_name);
  const auto is_for_name = [name](const identity& candidate) {
    return name != nullptr && X509_check_host(tls_access::parsed(candidate)->certificate.get(),
                                              name, 0, detail::tls_host_flags, nullptr) == 1;
  };
  const auto match = std::ranges::find_if(identities, is_for_name);
  const auto& [certificate, intermediates, key] =
      *tls_access::parsed(match != identities.end() ? *match : identities.front());
  SSL_certs_clear(connection);
  return SSL_use_cert_and_key(connection, certificate.get(), key.get(), intermediates.get(), 1);
}

/// Makes OpenSSL acknowledge the name, and keep it with the session.
int accept_server_name(SSL* /*connection*/, int* /*alert*/, void* /*settings*/) {
  return SSL_TLSEXT_ERR_OK;
}

int choose_protocol(SSL* /*connection*/, const unsigned char** chosen, unsigned char* length,
                    const unsigned char* offered, unsigned offered_size, void* settings) {
  const auto& ours = static_cast<const tls_settings*>(settings)->protocols;
  unsigned char* match = nullptr;
  if (SSL_select_next_proto(&match, length, ours.data(), static_cast<unsigned>(ours.size()),
                            offered, offered_size) != OPENSSL_NPN_NEGOTIATED) {
    return SSL_TLSEXT_ERR_ALERT_FATAL;
  }
  *chosen = match;
  return SSL_TLSEXT_ERR_OK;
}

}  // namespace

client_context::client_context(const client_options& options) {
  auto settings = make_settings(TLS_client_method(), options.protocols);
  SSL_CTX* const context = settings->context.get();
  if (!options.insecure_skip_verification) {
    require_certificate(context, options.trusted);
  }
  if (options.identity) {
    present(context, *options.identity);
  }
  if (options.resumes_sessions) {
    settings->sessions = std::make_unique<detail::tls_session_cache>();
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_CLIENT | SSL_SESS_CACHE_NO_INTERNAL);
    SSL_CTX_sess_set_new_cb(context, detail::tls_engine::keep_session);
  }
  const auto& protocols = settings->protocols;
  if (!protocols.empty() && SSL_CTX_set_alpn_protos(context, protocols.data(),
                                                    static_cast<unsigned>(protocols.size())) != 0) {
    throw std::bad_alloc{};
  }
  settings_ = std::move(settings);
}

server_context::server_context(const server_options& options) {
  detail::expects(!options.identities.empty(), "a TLS server needs an identity");
  auto settings = make_settings(TLS_server_method(), options.protocols);
  SSL_CTX* const context = settings->context.get();
  settings->identities = options.identities;
  // Each is tried now, so that a weak one fails at start-up and not in a handshake.
  for (const identity& own : options.identities) {
    present(context, own);
  }
  if (options.identities.size() > 1) {
    SSL_CTX_set_cert_cb(context, choose_identity, settings.get());
  }
  SSL_CTX_callback_ctrl(context, SSL_CTRL_SET_TLSEXT_SERVERNAME_CB,
                        reinterpret_cast<void (*)()>(accept_server_name));
  if (!options.protocols.empty()) {
    SSL_CTX_set_alpn_select_cb(context, choose_protocol, settings.get());
  }
  if (options.client_authorities) {
    require_certificate(context, *options.client_authorities);
  }
  // Without one, OpenSSL fails a verified client that tries to resume.
  constexpr std::array<unsigned char, 5> session_label{'w', 'h', 'o', 'r', 'l'};
  SSL_CTX_set_session_id_context(context, session_label.data(), session_label.size());
  settings_ = std::move(settings);
}

}  // namespace whorl::tls
