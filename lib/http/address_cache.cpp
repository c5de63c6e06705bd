#include "http/address_cache.hpp"

#include <chrono>
#include <vector>

namespace whorl::detail {

fallible<std::string> address_cache::addresses_of(std::string host) {
  const std::shared_ptr<entry> shared = entry_for(host);
  const auto compute = [&] { return look_up(host); };
  outcome<std::string&> found = co_await attempt(shared->get(compute));
  if (!found) {
    co_return found.take_error();
  }
  co_return *found;
}

std::shared_ptr<address_cache::entry> address_cache::entry_for(const std::string& host) {
  const std::lock_guard lock{mutex_};
  if (const clock::time_point now = clock::now(); now >= expiry_) {
    entries_.clear();
    expiry_ = now + std::chrono::minutes{1};
  }
  std::shared_ptr<entry>& found = entries_[host];
  if (!found) {
    found = std::make_shared<entry>();
  }
  return found;
}

fallible<std::string> address_cache::look_up(const std::string& host) const {
  outcome<std::vector<net::endpoint>> found = co_await attempt(resolver_->resolve(host, 0));
  if (!found) {
    co_return found.take_error();
  }
  std::string list;
  for (const net::endpoint& each : *found) {
    list += list.empty() ? "" : ",";
    list += each.is_ipv6() ? '[' + each.address() + ']' : each.address();
  }
  co_return list;
}

}  // namespace whorl::detail
