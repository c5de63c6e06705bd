#include "document.hpp"

#include "html_tree.hpp"
#include "text.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

namespace crawler {
namespace {

using whorl::http::url;
using elements = std::span<const GumboElement* const>;

constexpr std::string_view replacement_character = "\uFFFD";

std::optional<std::string_view> attribute(const GumboElement& element, const char* name) {
  const GumboAttribute* const found = gumbo_get_attribute(&element.attributes, name);
  return found != nullptr ? std::optional<std::string_view>{found->value} : std::nullopt;
}

std::string charset_in_meta(elements page) {
  for (const GumboElement* each : page) {
    if (each->tag != GUMBO_TAG_META) {
      continue;
    }
    std::string charset;
    if (const auto label = attribute(*each, "charset")) {
      charset = charset_in("charset=" + std::string{*label});
    } else if (lower_case(attribute(*each, "http-equiv").value_or("")) == "content-type") {
      charset = charset_in(attribute(*each, "content").value_or(""));
    }
    // A declaration that could be read as ASCII is not in UTF-16, whatever it says.
    if (!charset.empty() && !charset.starts_with("utf-16")) {
      return charset;
    }
  }
  return "utf-8";
}

std::string title_in(const GumboElement& title) {
  std::string joined;
  if (title.children.length != 0) {
    std::string_view words = static_cast<const GumboNode*>(title.children.data[0])->v.text.text;
    while (!(words = trimmed(words)).empty()) {
      joined.append(joined.empty() ? "" : " ").append(take_until(words, white_space));
    }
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
  const auto declared = std::ranges::find_if(page, [](const GumboElement* each) {
    return each->tag == GUMBO_TAG_BASE && attribute(*each, "href");
  });
  if (declared != page.end()) {
    base = follow(base, *attribute(**declared, "href"), charset).value_or(base);
  }
  document found;
  for (const GumboElement* each : page) {
    std::optional<std::string_view> link;
    if (each->tag == GUMBO_TAG_A || each->tag == GUMBO_TAG_AREA) {
      link = attribute(*each, "href");
    } else if (each->tag == GUMBO_TAG_FRAME || each->tag == GUMBO_TAG_IFRAME) {
      link = attribute(*each, "src");
    } else if (each->tag == GUMBO_TAG_TITLE && !found.title) {
      found.title = title_in(*each);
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

std::optional<std::string> decoded_by_its_mark(std::string_view bytes) {
  constexpr std::array<std::pair<std::string_view, const char*>, 3> marks{
      {{"\xEF\xBB\xBF", "utf-8"}, {"\xFF\xFE", "utf-16le"}, {"\xFE\xFF", "utf-16be"}}};
  for (const auto& [mark, charset] : marks) {
    if (bytes.starts_with(mark)) {
      return recoded(std::string{bytes.substr(mark.size())}, charset, "utf-8",
                     replacement_character);
    }
  }
  return std::nullopt;
}

document read_document(std::stop_token stop, std::string bytes, const std::string& content_type,
                       const url& url) {
  // HTML's order: a byte-order mark, the server's word, the page's own.
  std::pmr::monotonic_buffer_resource memory;
  if (const std::optional<std::string> text = decoded_by_its_mark(bytes)) {
    return document_in(parse_html(*text, memory, stop), url, "utf-8");
  }
  std::string charset = charset_in(content_type);
  if (charset.empty()) {
    const auto page = parse_html(bytes, memory, stop);
    charset = charset_in_meta(page);
    if (charset == "utf-8") {
      return document_in(page, url, charset);
    }
    memory.release();
  }
  const std::string text = recoded(std::move(bytes), charset, "utf-8", replacement_character);
  return document_in(parse_html(text, memory, stop), url, charset);
}

}  // namespace crawler
