#include "crawl.hpp"

#include "document.hpp"
#include "text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace crawler {
namespace {

constexpr std::size_t max_redirects = 10;

std::string content_type_of(const whorl::http::response_head& head) {
  return lower_case(head.headers.find("content-type").value_or("text/html"));
}

bool is_html(const whorl::http::response_head& head) {
  const std::string type = content_type_of(head);
  return type.starts_with("text/html") || type.starts_with("application/xhtml+xml");
}

/// The body of anything else is not even downloaded.
whorl::task<> read_html(whorl::http::response_stream& stream, std::string& body) {
  if (is_html(stream) && !stream.is_redirect()) {
    body = co_await stream.read_all();
  }
}

std::string identity_of(const whorl::http::url& url) {
  return with_normal_escapes(url.without_credentials());
}

}  // namespace

whorl::task<> crawl::run() {
  seen_.insert(identity_of(start_));
  next_level_.push_back({start_});
  while (!next_level_.empty()) {
    std::vector<link> level = std::exchange(next_level_, {});
    co_await whorl::with_scope([&](whorl::scope& pages) -> whorl::task<> {
      for (link& each : level) {
        start(pages, std::move(each));
      }
      co_return;
    });
  }
}

void crawl::start(whorl::scope& pages, link next) {
  ++report_.pending;
  pages.spawn(&crawl::visit, this, std::ref(pages), std::move(next));
}

/// Whatever goes wrong with a page ends here, as its `error`. Cancellation is no `std::exception`,
/// and passes through.
whorl::task<> crawl::visit(whorl::scope& pages, link here) {
  page result{here.url.without_credentials(), here.depth};
  bool is_forbidden = false;
  try {
    const bool is_allowed = co_await host_of(here.url).allows(here.url);
    is_forbidden = !is_allowed;
  } catch (const std::exception& error) {
    result.error = error.what();
  }
  if (is_forbidden) {
    ++report_.forbidden;
    result.error = "robots.txt forbids it";
  } else if (count_page()) {
    try {
      if (result.error.empty()) {
        co_await explore(pages, here, result);
      }
    } catch (const std::exception& error) {
      result.error = error.what();
    }
    co_await report_.add(result);
  }
  --report_.pending;
  if (here.depth == 0 && !result.error.empty()) {
    const std::lock_guard lock{mutex_};
    fault_at_start_ = result.url + ": " + result.error;
  }
}

whorl::task<> crawl::explore(whorl::scope& pages, const link& here, page& result) {
  const whorl::http::request request{"GET", here.url.text()};
  reply got = co_await host_of(here.url).fetch(request, read_html);
  if (got.head) {
    result.status = got.head->status;
  }
  if (!got.error.empty()) {
    result.error = got.error;
    co_return;
  }
  if (got.head->is_redirect()) {
    follow_redirect(pages, here, *got.head->headers.find("location"), result);
    co_return;
  }
  document found = co_await whorl::blocking(read_document, std::move(got.body),
                                            content_type_of(*got.head), here.url);
  result.title = std::move(found.title);
  if (!got.head->ok()) {
    result.error = fmt::format("HTTP {}", got.head->status);
  } else if (here.depth != network_.settings.max_depth) {
    for (whorl::http::url& each : found.links) {
      discover(pages, {std::move(each), here.depth + 1}, true);
    }
  }
}

void crawl::follow_redirect(whorl::scope& pages, const link& here, std::string_view location,
                            page& result) {
  const auto target = here.url.resolve(location);
  if (!target) {
    throw std::system_error{target.error(), fmt::format("redirect to {}", location)};
  }
  result.location = target->without_credentials();
  link next{*target, here.depth, here.via};
  next.via.push_back(here.url);
  if (std::ranges::count(next.via, next.url) != 0) {
    result.error = "redirect loop";
  } else if (next.via.size() > max_redirects) {
    result.error = "too many redirects";
  } else if (here.depth == 0 && !is_in_bounds(next.url)) {
    result.error =
        "it redirects to another host; start at " + result.location + " or use --any-host";
  } else {
    discover(pages, std::move(next), false);
  }
}

void crawl::discover(whorl::scope& pages, link found, bool is_deeper) {
  if (!is_in_bounds(found.url) || found.url.target() == "/robots.txt") {
    return;
  }
  std::string identity = identity_of(found.url);
  const std::lock_guard lock{mutex_};
  if (pages_ == network_.settings.max_pages) {
    was_cut_short_ |= !seen_.contains(identity);
  } else if (seen_.insert(std::move(identity)).second) {
    // Under a limit on depth, a page must be reached by its shortest path: a level at a time.
    if (is_deeper && network_.settings.max_depth) {
      next_level_.push_back(std::move(found));
    } else {
      start(pages, std::move(found));
    }
  }
}

bool crawl::is_in_bounds(const whorl::http::url& url) const {
  return network_.settings.any_host || url.host_and_port() == start_.host_and_port();
}

host& crawl::host_of(const whorl::http::url& url) {
  const std::lock_guard lock{mutex_};
  return hosts_.try_emplace(url.origin(), network_).first->second;
}

/// False if `max_pages` have been counted already.
bool crawl::count_page() {
  const std::lock_guard lock{mutex_};
  if (pages_ == network_.settings.max_pages) {
    was_cut_short_ = true;
    return false;
  }
  ++pages_;
  return true;
}

}  // namespace crawler
