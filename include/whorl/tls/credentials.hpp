#pragma once

// Certificates and keys. These are cheap to copy, and any thread may use them. Loading a file
// blocks, so do that at start-up or inside `blocking`.

#include <filesystem>
#include <memory>
#include <string_view>
#include <utility>

namespace whorl {
namespace detail {

struct tls_identity;
struct tls_authorities;

}  // namespace detail

namespace tls {

/// A certificate, the intermediate certificates that follow it, and its private key.
class identity {
 public:
  /// Reads two PEM files, which may be the same one. Throws `std::system_error` if one cannot be
  /// read, and `errc::bad_credentials` if it is damaged or the key is encrypted or does not match.
  static identity from_files(const std::filesystem::path& chain, const std::filesystem::path& key);

  /// The same for PEM text.
  static identity from_pem(std::string_view chain, std::string_view key);

  /// For whorl's own use.
  [[nodiscard]] const detail::tls_identity& parsed() const noexcept { return *parsed_; }

 private:
  explicit identity(std::shared_ptr<const detail::tls_identity> parsed) noexcept
      : parsed_{std::move(parsed)} {}

  std::shared_ptr<const detail::tls_identity> parsed_;
};

/// The certificates that a peer's must lead to.
class authorities {
 public:
  /// Those of the operating system, or of `SSL_CERT_FILE` and `SSL_CERT_DIR`.
  static authorities system() noexcept { return authorities{nullptr}; }

  /// Only those in a PEM file. Throws `std::system_error` if it cannot be read, and
  /// `errc::bad_credentials` if it is damaged or holds none.
  static authorities from_file(const std::filesystem::path& bundle);

  /// The same for PEM text.
  static authorities from_pem(std::string_view bundle);

  /// For whorl's own use. Null for those of the system.
  [[nodiscard]] const detail::tls_authorities* parsed() const noexcept { return parsed_.get(); }

 private:
  explicit authorities(std::shared_ptr<const detail::tls_authorities> parsed) noexcept
      : parsed_{std::move(parsed)} {}

  std::shared_ptr<const detail::tls_authorities> parsed_;
};

}  // namespace tls
}  // namespace whorl
