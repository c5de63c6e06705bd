#pragma once

#include <whorl/io/byte_queue.hpp>
#include <whorl/tls/errc.hpp>

#include "tls/settings.hpp"

#include <cstddef>
#include <memory>
#include <span>
#include <string>

namespace whorl::detail {

/// One TLS connection without any I/O: it takes ciphertext from `incoming` and adds ciphertext to
/// `outgoing`. One thread may use it at a time.
class tls_engine {
 public:
  enum class status { done, needs_input, closed_by_peer, failed };

  struct problem {
    std::error_code code;
    std::string reason;
  };

  explicit tls_engine(std::shared_ptr<const tls_settings> settings);
  tls_engine(const tls_engine&) = delete;
  tls_engine& operator=(const tls_engine&) = delete;

  void become_server() noexcept;

  /// False if `host` is neither an address nor a name that a certificate could be for.
  [[nodiscard]] bool become_client_of(std::string host);

  /// OpenSSL's callback for a session that a client could resume.
  static int keep_session(SSL* connection, SSL_SESSION* session) noexcept;

  status handshake();

  /// Decrypts as much as has arrived and fits, and sets `total`. `into` must not be empty.
  status read(std::span<std::byte> into, std::size_t& total);

  /// Encrypts all of `plain`, or nothing.
  status write(std::span<const std::byte> plain);

  /// Adds a `close_notify` to `outgoing`.
  status close();

  [[nodiscard]] bool is_closed_by_peer() const noexcept;

  /// Why a step gave `failed`. All later ones do too.
  [[nodiscard]] const problem& failure_cause() const noexcept { return problem_; }

  /// Whether all that the handshake has left in `outgoing` is session tickets, which can wait.
  [[nodiscard]] bool owes_only_tickets() const noexcept;

  [[nodiscard]] bool is_resumed() const noexcept;
  [[nodiscard]] std::string protocol() const;
  [[nodiscard]] std::string server_name() const;
  [[nodiscard]] std::string version() const;
  [[nodiscard]] std::string peer_subject() const;

  byte_queue incoming;
  byte_queue outgoing;
  /// Set when `outgoing` could not grow, which OpenSSL takes for a broken transport.
  bool is_out_of_memory = false;

 private:
  /// Makes one call of OpenSSL, which gives a positive number on success.
  template <class Call>
  status step(Call call);

  [[nodiscard]] bool has_failed() const noexcept { return static_cast<bool>(problem_.code); }
  [[nodiscard]] problem diagnose() const;

  std::shared_ptr<const tls_settings> settings_;
  openssl_ptr<SSL> ssl_;
  /// Whom a client talks to.
  std::string host_;
  problem problem_;
};

}  // namespace whorl::detail
