#pragma once

#include <whorl/base/clock.hpp>
#include <whorl/core/fallible.hpp>
#include <whorl/net/resolver.hpp>
#include <whorl/sync/once.hpp>

#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>

namespace whorl::detail {

/// Looks hosts up on libcurl's behalf, which would start a thread for each request that finds a
/// name missing. Here they all share one lookup, which takes no thread. Any thread may use it.
class address_cache {
 public:
  explicit address_cache(const net::resolver& resolver) noexcept : resolver_{&resolver} {}

  /// "[::1],127.0.0.1". Fails as `net::resolver` does, and does not remember that.
  fallible<std::string> addresses_of(std::string host);

 private:
  using entry = once<std::string>;

  std::shared_ptr<entry> entry_for(const std::string& host);
  fallible<std::string> look_up(const std::string& host) const;

  const net::resolver* resolver_;
  std::mutex mutex_;
  std::unordered_map<std::string, std::shared_ptr<entry>> entries_;
  /// They all expire together, which also bounds their number.
  clock::time_point expiry_;
};

}  // namespace whorl::detail
