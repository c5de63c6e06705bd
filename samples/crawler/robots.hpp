#pragma once

#include "settings.hpp"

#include <string>
#include <string_view>
#include <vector>

namespace crawler {

/// How the crawler names itself to servers, and how a robots.txt may name it.
inline const std::string agent_name = "whorl-crawler";

/// What a robots.txt asks of this crawler: RFC 9309, and `Crawl-delay`.
class robots {
 public:
  /// Allows everything.
  robots() = default;

  static robots parse(std::string_view text);

  /// `target` is a path and query.
  [[nodiscard]] bool allows(std::string_view target) const;

  [[nodiscard]] seconds delay() const { return delay_; }

 private:
  struct rule {
    std::string pattern;
    bool allows;
  };

  void add(std::string_view field, std::string_view value);

  std::vector<rule> rules_;
  seconds delay_{0};
};

}  // namespace crawler
