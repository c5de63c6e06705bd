#pragma once

#include <whorl/http.hpp>
#include <whorl/whorl.hpp>

#include "host.hpp"
#include "report.hpp"
#include "settings.hpp"

#include <cstddef>
#include <map>
#include <mutex>
#include <string>
#include <unordered_set>
#include <vector>

namespace crawler {

/// A task for each page, all in one scope: a page's task spawns those of its links, and the crawl
/// is over when the scope is empty.
class crawl {
 public:
  crawl(whorl::http::url start, const settings& chosen, report& results)
      : start_{std::move(start)}, network_{chosen}, report_{results} {}

  whorl::task<> run();

  /// Once it has ended: why the starting URL was of no use, or nothing.
  [[nodiscard]] const std::string& fault_at_start() const { return fault_at_start_; }

  /// Once it has ended: whether `max_pages` left anything out.
  [[nodiscard]] bool was_cut_short() const { return was_cut_short_; }

 private:
  struct link {
    whorl::http::url url;
    std::size_t depth = 0;
    /// The URLs whose redirects led to it.
    std::vector<whorl::http::url> via{};
  };

  whorl::task<> visit(whorl::scope& pages, link here);
  whorl::task<> explore(whorl::scope& pages, const link& here, page& result);
  void follow_redirect(whorl::scope& pages, const link& here, std::string_view location,
                       page& result);
  void discover(whorl::scope& pages, link found, bool is_deeper);
  void start(whorl::scope& pages, link next);
  [[nodiscard]] bool is_in_bounds(const whorl::http::url& url) const;
  host& host_of(const whorl::http::url& url);
  bool count_page();

  const whorl::http::url start_;
  network network_;
  report& report_;

  /// Guards the rest. It is never held across a `co_await`.
  std::mutex mutex_;
  std::unordered_set<std::string> seen_;
  std::map<std::string, host> hosts_;
  std::vector<link> next_level_;
  std::size_t pages_ = 0;
  bool was_cut_short_ = false;
  std::string fault_at_start_;
};

}  // namespace crawler
