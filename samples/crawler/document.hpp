#pragma once

#include <whorl/http/url.hpp>

#include <optional>
#include <stop_token>
#include <string>
#include <vector>

namespace crawler {

/// What the crawler wants of an HTML page.
struct document {
  std::optional<std::string> title;
  std::vector<whorl::http::url> links;
};

/// This may take seconds, and throws as `find_elements` does.
document read_document(std::stop_token stop, const std::string& bytes,
                       const std::string& content_type, const whorl::http::url& url);

}  // namespace crawler
