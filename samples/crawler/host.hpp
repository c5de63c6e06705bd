#pragma once

#include <whorl/http.hpp>
#include <whorl/whorl.hpp>

#include "robots.hpp"
#include "settings.hpp"

#include <atomic>
#include <optional>
#include <string>
#include <variant>

namespace crawler {

/// How a request ended.
struct reply {
  std::optional<whorl::http::response_head> head;
  std::string body;
  /// Empty if the transfer was complete, whatever its status.
  std::string error;
  bool may_pass = false;
};

/// Reads as much of a body as the caller wants, into the string.
using body_reader = whorl::task<> (*)(whorl::http::response_stream&, std::string&);

/// What the requests to all hosts share.
struct network {
  explicit network(const crawler::settings& chosen) : settings{chosen}, slots{chosen.concurrency} {}

  const crawler::settings settings;
  whorl::semaphore slots;
  /// A redirect's target is a page like any other, which may have been seen or be forbidden.
  const whorl::http::client client{
      {.max_body_size = 16 << 20, .max_redirects = 0, .user_agent = agent_name}};
};

/// One origin, and the manners that the crawler owes it. Any task may use it.
class host {
 public:
  explicit host(network& shared)
      : shared_{shared}, slots_{shared.settings.per_host}, delay_{shared.settings.delay} {}

  /// Fetches robots.txt, the first time. Throws `std::runtime_error` if that could not be had.
  whorl::task<bool> allows(const whorl::http::url& url);

  /// Makes a request when its turn comes, and twice more if it fails in a way that may pass.
  whorl::task<reply> fetch(whorl::http::request request, body_reader read);

 private:
  /// The rules, or else why there are none.
  using robots_or_error = std::variant<robots, std::string>;

  whorl::task<robots_or_error> fetch_robots(const whorl::http::url& url);
  whorl::task<reply> fetch_once(const whorl::http::request& request, body_reader read);
  whorl::task<whorl::semaphore::guard> take_turn();
  void keep_quiet_for(seconds length);

  network& shared_;
  whorl::semaphore slots_;

  whorl::mutex turn_;
  std::atomic<whorl::clock::time_point> quiet_until_;

  whorl::once<robots_or_error> robots_;
  /// It changes only while robots.txt is fetched, which all other requests wait for.
  seconds delay_;
};

}  // namespace crawler
