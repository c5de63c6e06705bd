#include "http/hop.hpp"

#include <whorl/http/errc.hpp>

#include "http/ascii.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <utility>

namespace whorl::detail {
namespace {

bool is_token(std::string_view text) noexcept {
  return !text.empty() && std::ranges::all_of(text, [](char each) {
    return each > ' ' && each <= '~' &&
           std::string_view{R"x("(),/:;<=>?@[\]{})x"}.find(each) == std::string_view::npos;
  });
}

/// Text that has been refused, made fit for one line of a message.
std::string printable(std::string_view text) {
  std::string shown{text.substr(0, 200)};
  std::ranges::replace_if(shown, is_ascii_control, '?');
  return shown;
}

/// Empty if nothing is wrong.
std::string fault_of(const http::header& header) {
  if (!is_token(header.name)) {
    return fmt::format("\"{}\" cannot be the name of a header", printable(header.name));
  }
  const auto is_forbidden = [](char each) { return each != '\t' && is_ascii_control(each); };
  if (std::ranges::any_of(header.value, is_forbidden)) {
    return fmt::format("the value of {} has a line break or other control character", header.name);
  }
  if (header.is("content-length") || header.is("transfer-encoding")) {
    return fmt::format("the client writes {} itself", header.name);
  }
  return {};
}

std::string fault_of(const http_hop& hop) {
  if (!is_token(hop.method)) {
    return "that cannot be a method";
  }
  if (hop.body && hop.has_source) {
    return "it has both a body and a source";
  }
  if (hop.method == "HEAD" && (hop.body || hop.has_source)) {
    return "a HEAD cannot have a body";
  }
  for (const http::header& each : hop.headers) {
    if (std::string fault = fault_of(each); !fault.empty()) {
      return fault;
    }
  }
  return {};
}

/// As browsers have it.
bool turns_into_get(std::string_view method, int status) noexcept {
  return status == 303 ? method != "HEAD" : status < 303 && method == "POST";
}

}  // namespace

outcome<http_hop> http_hop::first(http::request& wanted, const http::client_options& options) {
  result<http::url> url = http::url::parse(wanted.url);
  if (!url) {
    return failure{url.error(), printable(wanted.method + ' ' + wanted.url)};
  }
  http_hop hop{
      .method = std::move(wanted.method),
      .url = std::move(*url),
      .headers = std::move(wanted.headers),
      .body = wanted.body.empty() ? nullptr : std::make_shared<std::string>(std::move(wanted.body)),
      .has_source = static_cast<bool>(wanted.source),
      .source_size = wanted.source_size,
      .max_whole_size = wanted.max_body_size.value_or(options.max_body_size),
      .max_streamed_size = wanted.max_body_size.value_or(std::numeric_limits<std::size_t>::max()),
      .max_redirects = wanted.max_redirects.value_or(options.max_redirects),
  };
  if (!hop.headers.find("user-agent")) {
    hop.headers.add("User-Agent", options.user_agent);
  }
  if (const std::string fault = fault_of(hop); !fault.empty()) {
    return hop.failed(http::errc::bad_request, fault);
  }
  return hop;
}

bool http_hop::follows(const http::response_head& head) const noexcept {
  // A source cannot be read a second time.
  return max_redirects != 0 && head.is_redirect() &&
         (!has_source || turns_into_get(method, head.status));
}

outcome<> http_hop::follow(const http::response_head& redirect) {
  if (redirects == max_redirects) {
    return failed(http::errc::too_many_redirects, fmt::format("the limit is {}", max_redirects));
  }
  const std::string_view location = *redirect.headers.find("location");
  result<http::url> next = url.resolve(location);
  if (!next) {
    return failed(next.error(), "it redirects to " + printable(location));
  }
  const auto drop = [&](std::initializer_list<std::string_view> names) {
    for (const std::string_view name : names) {
      headers.erase(name);
    }
  };
  if (next->origin() != url.origin()) {
    drop({"authorization", "cookie", "host"});
  }
  if (turns_into_get(method, redirect.status)) {
    drop({"content-type", "content-encoding", "content-language", "content-location"});
    method = "GET";
    body.reset();
    has_source = false;
  }
  if (redirects++ == 0) {
    first_url = url.without_credentials();
  }
  url = std::move(*next);
  return {};
}

failure http_hop::failed(std::error_code cause, std::string_view detail) const {
  std::string subject = fmt::format("{} {}", printable(method), url.without_credentials());
  if (redirects != 0) {
    subject += fmt::format(", redirected from {}", first_url);
  }
  if (!detail.empty()) {
    subject += fmt::format(" ({})", detail);
  }
  return {cause, std::move(subject)};
}

}  // namespace whorl::detail
