#include "robots.hpp"

#include "text.hpp"

#include <algorithm>
#include <charconv>
#include <utility>

namespace crawler {
namespace {

/// A pattern is a prefix, in which `*` stands for anything and a last `$` for the end.
bool matches(std::string_view pattern, std::string_view target) {
  const bool is_anchored = pattern.ends_with('$');
  pattern.remove_suffix(is_anchored ? 1 : 0);
  for (bool is_first = true;; is_first = false) {
    const bool is_last = pattern.find('*') == std::string_view::npos;
    const std::string_view literal = take_until(pattern, "*");
    if (is_last && is_anchored) {
      return is_first ? target == literal : target.ends_with(literal);
    }
    const std::size_t at =
        target.substr(0, is_first ? literal.size() : target.size()).find(literal);
    if (is_last || at == std::string_view::npos) {
      return at != std::string_view::npos;
    }
    target.remove_prefix(at + literal.size());
  }
}

}  // namespace

robots robots::parse(std::string_view text) {
  robots for_us;
  robots for_all;
  bool is_named = false;
  // A group is some User-agent lines, and the lines after them.
  struct {
    bool names_us = false;
    bool names_all = false;
    bool has_rules = false;
  } group;

  while (!text.empty()) {
    std::string_view line = take_until(text, "\r\n");
    line = take_until(line, "#");
    const std::string field = lower_case(trimmed(take_until(line, ":")));
    std::string_view value = trimmed(line);
    if (field == "user-agent") {
      if (group.has_rules) {
        group = {};
      }
      const std::string agent = lower_case(take_until(value, "/ "));
      group.names_us |= agent == agent_name;
      group.names_all |= agent == "*";
      is_named |= group.names_us;
    } else if (field == "allow" || field == "disallow" || field == "crawl-delay") {
      group.has_rules = true;
      if (group.names_us || group.names_all) {
        (group.names_us ? for_us : for_all).add(field, value);
      }
    }
  }
  return std::move(is_named ? for_us : for_all);
}

void robots::add(std::string_view field, std::string_view value) {
  if (field == "crawl-delay") {
    double count = 0;
    std::from_chars(value.data(), value.data() + value.size(), count);
    delay_ = std::max(delay_, seconds{count});
  } else if (!value.empty()) {
    rules_.push_back({with_normal_escapes(value), field == "allow"});
  }
}

bool robots::allows(std::string_view target) const {
  const std::string normal = with_normal_escapes(target);
  // The longest pattern decides, and of two as long, the one that allows.
  std::pair best{std::size_t{0}, true};
  for (const rule& each : rules_) {
    if (matches(each.pattern, normal)) {
      best = std::max(best, {each.pattern.size(), each.allows});
    }
  }
  return best.second;
}

}  // namespace crawler
