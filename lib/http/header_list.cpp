#include <whorl/http/header_list.hpp>

#include "http/ascii.hpp"

#include <algorithm>

namespace whorl::http {

bool header::is(std::string_view other_name) const noexcept {
  return std::ranges::equal(name, other_name, {}, detail::to_ascii_lower, detail::to_ascii_lower);
}

void header_list::erase(std::string_view name) {
  // A copy, since `name` may be a view of a header that goes.
  std::erase_if(headers_, [gone = std::string{name}](const header& each) { return each.is(gone); });
}

std::optional<std::string_view> header_list::find(std::string_view name) const noexcept {
  for (const header& each : headers_) {
    if (each.is(name)) {
      return each.value;
    }
  }
  return std::nullopt;
}

}  // namespace whorl::http
