#pragma once

#include <functional>
#include <map>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

namespace crawler {

/// An element of a page. Names are in lower case, and everything is in UTF-8.
struct element {
  [[nodiscard]] std::optional<std::string_view> attribute(std::string_view name) const;

  std::string tag;
  std::map<std::string, std::string, std::less<>> attributes;
  /// That of a title only.
  std::string text;
};

/// The elements of a page that have one of the `tags`, in document order. What is in a template or
/// a picture is left out. The page must be valid UTF-8.
///
/// Some markup would take minutes. That throws `std::runtime_error`, as does a stop.
std::vector<element> find_elements(std::string_view page, const std::vector<std::string_view>& tags,
                                   const std::stop_token& stop);

}  // namespace crawler
