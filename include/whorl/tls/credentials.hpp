#pragma once

#include <filesystem>
#include <memory>
#include <string_view>
#include <utility>

namespace whorl {
namespace detail {

struct tls_access;
struct tls_identity;
struct tls_authorities;

}  // namespace detail

namespace tls {

/// A certificate, the intermediate certificates that follow it, and its private key. It is
/// cheap to copy, and any thread may use it. Loading a file blocks, so do that at start-up or
/// inside `blocking`.
class identity {
 public:
  /// Reads two PEM files, which may be the same one. Throws `std::system_error` if one cannot be
  /// read, and `errc::bad_credentials` if it is damaged or the key is encrypted or does not match.
  static identity from_files(const std::filesystem::path& chain, const std::filesystem::path& key);

  /// The same for PEM text.
  static identity from_pem(std::string_view chain, std::string_view key);

 private:
  friend struct detail::tls_access;

  explicit identity(std::shared_ptr<const detail::tls_identity> parsed) noexcept
      : parsed_{std::move(parsed)} {}

  std::shared_ptr<const detail::tls_identity> parsed_;
};

/// The certificates that a peer's must lead to, on the terms of `identity`.
class authorities {
 public:
  /// Those of the operating system, or of `SSL_CERT_FILE` and `SSL_CERT_DIR`.
  static authorities system() noexcept { return authorities{nullptr}; }

  /// Only those in a PEM file. Throws `std::system_error` if it cannot be read, and
  /// `errc::bad_credentials` if it is damaged or holds none.
  static authorities from_file(const std::filesystem::path& bundle);

  /// The same for PEM text.
  static authorities from_pem(std::string_view bundle);

 private:
  friend struct detail::tls_access;

  explicit authorities(std::shared_ptr<const detail::tls_authorities> parsed) noexcept
      : parsed_{std::move(parsed)} {}

  /// Null for those of the system.
  std::shared_ptr<const detail::tls_authorities> parsed_;
};

}  // namespace tls
}  // namespace whorl
