#pragma once

#include <whorl/tls.hpp>

#include <memory>
#include <string>

namespace whorl::test {

struct pem_pair {
  std::string chain;
  std::string key;

  [[nodiscard]] tls::identity identity() const { return tls::identity::from_pem(chain, key); }
};

/// A certificate authority that lasts for one test, with a root and an intermediate.
class authority {
 public:
  authority();
  authority(const authority&) = delete;
  authority& operator=(const authority&) = delete;
  ~authority();

  /// `names` is as in OpenSSL's files: "DNS:a.test,IP:127.0.0.1". It is the common name too.
  [[nodiscard]] pem_pair issue(const std::string& names, int days_left = 1) const;

  [[nodiscard]] std::string root_pem() const;
  [[nodiscard]] tls::authorities root() const { return tls::authorities::from_pem(root_pem()); }

 private:
  struct certified_key;

  std::unique_ptr<certified_key> root_;
  std::unique_ptr<certified_key> intermediate_;
};

}  // namespace whorl::test
