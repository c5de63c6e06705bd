// Happy Eyeballs (RFC 8305): each address is tried once the one before has failed or has had a
// head start, and the first to connect cancels the others.

#include <whorl/net/tcp_stream.hpp>

#include <whorl/scope/scope.hpp>
#include <whorl/sync/event.hpp>
#include <whorl/time/timeout.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <vector>

namespace whorl::net {
namespace {

constexpr std::chrono::milliseconds head_start{250};

struct connect_attempt {
  endpoint peer;
  outcome<tcp_stream> ended = failure::cancellation();
  event has_failed;
};

task<> try_address(connect_attempt& own, scope& all) {
  own.ended = co_await attempt(tcp_stream::connect(own.peer));
  if (own.ended) {
    all.cancel();
  } else {
    own.has_failed.set();
  }
}

task<> stagger_attempts(std::vector<connect_attempt>& attempts, scope& all) {
  for (connect_attempt& next : attempts) {
    all.spawn(try_address, std::ref(next), std::ref(all));
    const auto waited = co_await attempt(with_timeout(head_start, next.has_failed.wait()));
    if (waited.is_cancellation()) {
      break;
    }
  }
}

/// That a machine lacks one family says less than whatever happened in the other.
bool is_missing_family(std::error_code code) noexcept {
  return code == std::errc::network_unreachable || code == std::errc::address_not_available ||
         code == std::errc::address_family_not_supported;
}

failure explain_attempts(std::string_view host, std::vector<connect_attempt>& attempts) {
  std::error_code telling;
  std::string each;
  for (connect_attempt& tried : attempts) {
    const std::error_code code = tried.ended.error().code();
    if (!code) {
      return tried.ended.take_error();
    }
    telling = !telling || is_missing_family(telling) ? code : telling;
    each +=
        fmt::format("{}{}: {}", each.empty() ? "" : "; ", tried.peer.to_string(), code.message());
  }
  return {telling, fmt::format("connect {} ({})", host, each)};
}

}  // namespace

fallible<tcp_stream> tcp_stream::connect(std::string host, std::uint16_t port, resolver names) {
  if (const std::optional<endpoint> numeric = endpoint::parse(host, port)) {
    co_return co_await attempt(connect(*numeric));
  }
  auto addresses = co_await attempt(names.resolve(host, port));
  if (!addresses) {
    co_return addresses.take_error();
  }
  std::vector<connect_attempt> attempts(addresses->size());
  for (std::size_t i = 0; i < attempts.size(); ++i) {
    attempts[i].peer = (*addresses)[i];
  }
  const auto body = [&attempts](scope& all) { return stagger_attempts(attempts, all); };
  auto raced = co_await attempt(with_scope(body));
  for (connect_attempt& tried : attempts) {
    if (tried.ended) {
      co_return std::move(tried.ended);
    }
  }
  if (!raced) {
    co_return raced.take_error();
  }
  co_return explain_attempts(host, attempts);
}

}  // namespace whorl::net
