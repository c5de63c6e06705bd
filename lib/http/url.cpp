#include <whorl/http/url.hpp>

#include <whorl/http/errc.hpp>

#include "http/ascii.hpp"
#include "http/curl.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <iterator>

namespace whorl::http {
namespace {

/// libcurl's releases differ in what they escape, and in how they resolve a bare fragment. So they
/// are given nothing to escape, and no fragment.
std::string escape_reference(std::string_view reference) {
  std::string escaped;
  for (const char each : reference.substr(0, reference.find('#'))) {
    const auto byte = static_cast<unsigned char>(each);
    if (byte > '~' || std::string_view{" \"<>"}.find(each) != std::string_view::npos) {
      fmt::format_to(std::back_inserter(escaped), "%{:02X}", byte);
    } else {
      escaped += each;
    }
  }
  return escaped;
}

/// Null if the URL has no such part.
detail::curl_text part_of(const detail::url_handle& parsed, CURLUPart part, unsigned flags = 0) {
  char* text = nullptr;
  if (curl_url_get(parsed.get(), part, &text, flags) == CURLUE_OUT_OF_MEMORY) {
    throw std::bad_alloc{};
  }
  return detail::curl_text{text};
}

void append_part(std::string& text, std::string_view before, const detail::curl_text& part) {
  if (part) {
    text.append(before).append(part.get());
  }
}

url parsed_or_thrown(std::string_view text) {
  result<url> parsed = url::parse(text);
  if (!parsed) {
    throw std::system_error{parsed.error(), std::string{text}};
  }
  return std::move(*parsed);
}

}  // namespace

url::url(std::string_view text) : url{parsed_or_thrown(text)} {}

result<url> url::parse(std::string_view text) {
  return combine(nullptr, text);
}

result<url> url::resolve(std::string_view reference) const {
  if (reference.empty() || reference.starts_with('#')) {
    return result<url>{std::in_place, *this};
  }
  return combine(this, reference);
}

result<url> url::combine(const url* base, std::string_view reference) {
  if (std::ranges::any_of(reference, detail::is_ascii_control)) {
    return result<url>{errc::bad_url};
  }
  detail::start_libcurl();
  const detail::url_handle parsed{detail::allocated(curl_url())};
  const auto set = [&](const std::string& text) {
    return curl_url_set(parsed.get(), CURLUPART_URL, text.c_str(), 0);
  };
  CURLUcode verdict = base != nullptr ? set(base->text_) : CURLUE_OK;
  if (verdict == CURLUE_OK) {
    verdict = set(escape_reference(reference));
  }
  if (verdict != CURLUE_OK) {
    return result<url>{verdict == CURLUE_UNSUPPORTED_SCHEME ? errc::unsupported_scheme
                                                            : errc::bad_url};
  }

  url made;
  std::string& text = made.text_;
  append_part(text, "", part_of(parsed, CURLUPART_SCHEME));
  std::ranges::transform(text, text.begin(), detail::to_ascii_lower);
  if (text != "http" && text != "https") {
    return result<url>{errc::unsupported_scheme};
  }
  text += "://";
  if (const detail::curl_text user = part_of(parsed, CURLUPART_USER)) {
    text += user.get();
    append_part(text, ":", part_of(parsed, CURLUPART_PASSWORD));
    text += '@';
  }
  made.host_ = text.size();
  append_part(text, "", part_of(parsed, CURLUPART_HOST, CURLU_PUNYCODE));
  made.host_end_ = text.size();
  if (made.host().empty()) {
    return result<url>{errc::bad_url};
  }
  std::ranges::transform(made.host(), &text[made.host_], detail::to_ascii_lower);
  if (const detail::curl_text zone = part_of(parsed, CURLUPART_ZONEID)) {
    text.insert(text.size() - 1, std::string{"%25"} + zone.get());
    made.host_end_ = text.size();
  }
  append_part(text, ":", part_of(parsed, CURLUPART_PORT, CURLU_NO_DEFAULT_PORT));
  made.target_ = text.size();
  append_part(text, "", part_of(parsed, CURLUPART_PATH));
  append_part(text, "?", part_of(parsed, CURLUPART_QUERY));
  return result<url>{std::in_place, std::move(made)};
}

std::string url::origin() const {
  return std::string{is_https() ? "https://" : "http://"}.append(host_and_port());
}

std::uint16_t url::port() const noexcept {
  std::uint16_t number = is_https() ? 443 : 80;
  if (host_end_ != target_) {
    std::from_chars(&text_[host_end_ + 1], &text_[target_], number);
  }
  return number;
}

}  // namespace whorl::http
