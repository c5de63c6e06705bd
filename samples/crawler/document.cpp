#include "document.hpp"

#include "html.hpp"
#include "text.hpp"

#include <algorithm>
#include <span>
#include <utility>

namespace crawler {
namespace {

using whorl::http::url;
using elements = std::span<const element>;

std::string charset_in_meta(elements page) {
  for (const element& each : page) {
    if (each.tag != "meta") {
      continue;
    }
    std::string charset;
    if (const auto label = each.attribute("charset")) {
      charset = charset_in("charset=" + std::string{*label});
    } else if (lower_case(each.attribute("http-equiv").value_or("")) == "content-type") {
      charset = charset_in(each.attribute("content").value_or(""));
    }
    // A declaration that could be read as ASCII is not in UTF-16, whatever it says.
    if (!charset.empty() && !charset.starts_with("utf-16")) {
      return charset;
    }
  }
  return "utf-8";
}

std::string with_single_spaces(std::string_view words) {
  std::string joined;
  while (!(words = trimmed(words)).empty()) {
    joined.append(joined.empty() ? "" : " ").append(take_until(words, white_space));
  }
  return joined;
}

/// Browsers forgive more in a link than a URL allows, and send its query in the page's charset.
whorl::result<url> follow(const url& base, std::string_view link, const std::string& charset) {
  std::string cleaned{trimmed(take_until(link, "#"))};
  std::erase_if(cleaned, [](char each) { return each == '\t' || each == '\n' || each == '\r'; });
  const std::size_t query = std::min(cleaned.find('?'), cleaned.size());
  std::string path = cleaned.substr(0, query);
  std::ranges::replace(path, '\\', '/');
  const std::string wire_charset = charset.starts_with("utf-16") ? "utf-8" : charset;
  return base.resolve(path + recoded(cleaned.substr(query), "utf-8", wire_charset, "?"));
}

document document_in(elements page, url base, const std::string& charset) {
  const auto declared = std::ranges::find_if(
      page, [](const element& each) { return each.tag == "base" && each.attribute("href"); });
  if (declared != page.end()) {
    base = follow(base, *declared->attribute("href"), charset).value_or(base);
  }
  document found;
  for (const element& each : page) {
    std::optional<std::string_view> link;
    if (each.tag == "a" || each.tag == "area") {
      link = each.attribute("href");
    } else if (each.tag == "frame" || each.tag == "iframe") {
      link = each.attribute("src");
    } else if (each.tag == "title" && !found.title) {
      found.title = with_single_spaces(each.text);
    }
    if (link) {
      if (auto target = follow(base, *link, charset)) {
        found.links.push_back(std::move(*target));
      }
    }
  }
  return found;
}

}  // namespace

document read_document(std::stop_token stop, const std::string& bytes,
                       const std::string& content_type, const url& url) {
  const auto parse = [&](std::string_view text) {
    return find_elements(text, {"a", "area", "base", "frame", "iframe", "meta", "title"}, stop);
  };
  const auto parse_as = [&](const std::string& charset) {
    return parse(recoded(bytes, charset, "utf-8", replacement_character));
  };
  // HTML's order: a byte-order mark, the server's word, the page's own.
  if (const std::optional<std::string> text = decoded_by_its_mark(bytes)) {
    return document_in(parse(*text), url, "utf-8");
  }
  std::string charset = charset_in(content_type);
  if (charset.empty()) {
    const std::vector<element> page = parse_as("utf-8");
    charset = charset_in_meta(page);
    if (charset == "utf-8") {
      return document_in(page, url, charset);
    }
  }
  return document_in(parse_as(charset), url, charset);
}

}  // namespace crawler
