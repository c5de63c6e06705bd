#include "host.hpp"

#include "text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <ctime>
#include <stdexcept>

namespace crawler {
namespace {

namespace http = whorl::http;

constexpr int retries = 2;
constexpr seconds first_backoff{0.25};

/// A page that asks for more patience than this is given up.
constexpr seconds longest_retry_after{120};

bool may_pass(int status) {
  return status == 408 || status == 429 || status == 500 || (status >= 502 && status <= 504);
}

bool may_pass(std::error_code error) {
  // The system's own errors are a timeout, and the ways to fail to connect.
  return error.category() == std::generic_category() || error == http::errc::connection_lost;
}

/// `Retry-After` is a count of seconds, or a date.
seconds retry_after(const http::response_head& head) {
  const std::string value{head.headers.find("retry-after").value_or("")};
  if (std::tm date{}; ::strptime(value.c_str(), "%a, %d %b %Y %T GMT", &date) != nullptr) {
    return seconds{std::difftime(::timegm(&date), std::time(nullptr))};
  }
  double count = 0;
  std::from_chars(value.data(), value.data() + value.size(), count);
  return seconds{std::max(0.0, count)};
}

/// RFC 9309 lets a crawler stop at 500 KiB.
whorl::task<> read_robots(http::response_stream& stream, std::string& text) {
  while (stream.ok()) {
    const std::string piece = co_await stream.receive();
    text += piece;
    if (piece.empty()) {
      break;
    }
    if (text.size() > 512 << 10) {
      text.resize(text.find_last_of("\r\n") + 1);
      break;
    }
  }
}

whorl::task<> exchange(const http::client& client, const http::request& request, body_reader read,
                       reply& got) {
  http::response_stream stream = co_await client.open(request);
  got.head = stream;
  co_await read(stream, got.body);
}

}  // namespace

whorl::task<bool> host::allows(const http::url& url) {
  const robots_or_error& known = co_await robots_.get([&] { return fetch_robots(url); });
  if (const auto* const error = std::get_if<std::string>(&known)) {
    throw std::runtime_error{"robots.txt cannot be read: " + *error};
  }
  co_return std::get<robots>(known).allows(url.target());
}

whorl::task<host::robots_or_error> host::fetch_robots(const http::url& url) {
  http::request request{"GET", url.resolve("/robots.txt")->text()};
  request.max_redirects = 5;
  const reply got = co_await fetch(std::move(request), read_robots);
  // A file that is missing allows everything, and one that is out of reach nothing.
  if (!got.error.empty()) {
    co_return got.error;
  }
  if (got.head->status >= 500 || got.head->status == 429) {
    co_return fmt::format("HTTP {}", got.head->status);
  }
  robots rules = robots::parse(decoded_by_its_mark(got.body).value_or(got.body));
  delay_ = std::max(delay_, rules.delay());
  keep_quiet_for(rules.delay());
  co_return rules;
}

whorl::task<reply> host::fetch(http::request request, body_reader read) {
  for (int failures = 0;; ++failures) {
    reply got = co_await fetch_once(request, read);
    if (!got.may_pass || failures == retries) {
      co_return got;
    }
    co_await whorl::sleep_for(first_backoff * (1 << failures));
  }
}

whorl::task<reply> host::fetch_once(const http::request& request, body_reader read) {
  const auto slot_here = co_await slots_.acquire();
  const auto slot_anywhere = co_await take_turn();
  reply got;
  try {
    co_await whorl::with_timeout(shared_.settings.timeout,
                                 exchange(shared_.client, request, read, got));
  } catch (const std::system_error& error) {
    got.error = error.what();
    got.may_pass = may_pass(error.code());
    co_return got;
  }
  if (may_pass(got.head->status) && retry_after(*got.head) <= longest_retry_after) {
    got.may_pass = true;
    keep_quiet_for(retry_after(*got.head));
  }
  co_return got;
}

/// Waits until the host may be asked again. Meanwhile it holds no slot that other hosts could use.
whorl::task<whorl::semaphore::guard> host::take_turn() {
  const auto first_in_line = co_await turn_.lock();
  for (;;) {
    co_await whorl::sleep_until(quiet_until_.load());
    auto slot = co_await shared_.slots.acquire();
    if (quiet_until_.load() <= whorl::clock::now()) {
      keep_quiet_for(delay_);
      co_return slot;
    }
  }
}

void host::keep_quiet_for(seconds length) {
  // The upper bound keeps the sum from overflowing.
  const seconds bounded = std::clamp<seconds>(length, seconds{0}, std::chrono::years{1});
  const auto end = whorl::clock::now() + std::chrono::ceil<whorl::clock::duration>(bounded);
  for (auto known = quiet_until_.load();
       known < end && !quiet_until_.compare_exchange_weak(known, end);) {
  }
}

}  // namespace crawler
