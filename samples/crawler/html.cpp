#include "html.hpp"

#include <libxml/HTMLparser.h>

#include <algorithm>
#include <chrono>
#include <memory>
#include <stdexcept>

namespace crawler {
namespace {

constexpr std::chrono::seconds max_parse_time{5};

/// The parser is fed a piece at a time, so that a page can be given up.
struct parser_input {
  static int read(void* self, char* room, int size) noexcept {
    auto& input = *static_cast<parser_input*>(self);
    if (input.stop.stop_requested() || std::chrono::steady_clock::now() > input.deadline) {
      return 0;
    }
    const std::size_t count = input.rest.copy(room, size);
    input.rest.remove_prefix(count);
    std::replace(room, room + count, '\0', ' ');  // libxml2 may take a null for the end.
    return static_cast<int>(count);
  }

  std::string_view rest;
  std::stop_token stop;
  std::chrono::steady_clock::time_point deadline;
};

/// libxml2 must be set up once, before threads use it.
[[maybe_unused]] const bool is_parser_ready = (xmlInitParser(), true);

std::string_view view_of(const xmlChar* text) {
  return text != nullptr ? reinterpret_cast<const char*>(text) : "";
}

std::string text_in(const xmlNode* first) {
  std::string text;
  for (const xmlNode* each = first; each != nullptr; each = each->next) {
    text += view_of(each->content);
  }
  return text;
}

element element_of(const xmlNode& node) {
  element made;
  made.tag = view_of(node.name);
  for (const xmlAttr* each = node.properties; each != nullptr; each = each->next) {
    made.attributes.emplace(view_of(each->name), text_in(each->children));
  }
  if (made.tag == "title") {
    made.text = text_in(node.children);
  }
  return made;
}

}  // namespace

std::optional<std::string_view> element::attribute(std::string_view name) const {
  const auto found = attributes.find(name);
  return found != attributes.end() ? std::optional<std::string_view>{found->second} : std::nullopt;
}

std::vector<element> find_elements(std::string_view page, const std::vector<std::string_view>& tags,
                                   const std::stop_token& stop) {
  parser_input input{page, stop, std::chrono::steady_clock::now() + max_parse_time};
  // Unclosed tags nest, so an ordinary page can pass the usual limit on depth.
  constexpr int options = HTML_PARSE_NOERROR | HTML_PARSE_NOWARNING | HTML_PARSE_IGNORE_ENC |
                          static_cast<int>(XML_PARSE_HUGE);
  const std::unique_ptr<xmlDoc, void (*)(xmlDoc*)> tree{
      htmlReadIO(parser_input::read, nullptr, &input, nullptr, "utf-8", options), xmlFreeDoc};
  if (!input.rest.empty()) {
    throw std::runtime_error{"the page is too hard to parse"};
  }

  std::vector<element> found;
  // No recursion: the page chooses how deep it goes.
  for (std::vector<const xmlNode*> pending{tree ? tree->children : nullptr}; !pending.empty();) {
    const xmlNode* const node = pending.back();
    pending.pop_back();
    if (node == nullptr) {
      continue;
    }
    pending.push_back(node->next);
    const std::string_view tag = node->type == XML_ELEMENT_NODE ? view_of(node->name) : "";
    if (std::ranges::find(tags, tag) != tags.end()) {
      found.push_back(element_of(*node));
    }
    if (!tag.empty() && tag != "template" && tag != "svg" && tag != "textarea") {
      pending.push_back(node->children);
    }
  }
  return found;
}

}  // namespace crawler
