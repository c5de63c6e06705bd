#include "inspect/symbols.hpp"

#include <algorithm>

namespace whorl::detail {
namespace {

bool take_prefix(std::string_view& text, std::string_view prefix) noexcept {
  const bool has_it = text.starts_with(prefix);
  text.remove_prefix(has_it ? prefix.size() : 0);
  return has_it;
}

/// Drops the bracketed group that `text` begins with. Only brackets of the same kind count, since
/// an expression inside may have a lone `<`.
void skip_group(std::string_view& text, char close) noexcept {
  const char open = text.front();
  int depth = 0;
  do {
    depth += static_cast<int>(text.front() == open) - static_cast<int>(text.front() == close);
    text.remove_prefix(1);
  } while (depth != 0 && !text.empty());
}

void skip_all(std::string_view& text, std::string_view characters) noexcept {
  text.remove_prefix(std::min(text.find_first_not_of(characters), text.size()));
}

}  // namespace

std::string shorten(std::string_view demangled) {
  std::string_view rest = demangled;
  // See `function_object`: its argument is the name.
  if (take_prefix(rest, "void whorl::detail::function_object<")) {
    rest = rest.substr(0, rest.rfind('>'));
  }
  std::string name;
  while (!rest.empty()) {
    if (take_prefix(rest, "(anonymous namespace)::") || take_prefix(rest, "::operator()") ||
        take_prefix(rest, " const") || take_prefix(rest, " &&") || take_prefix(rest, " &")) {
      continue;
    }
    // g++ and clang number lambdas differently, and the line tells them apart anyway.
    if (rest.starts_with("{lambda")) {
      skip_group(rest, '}');
      name += "{lambda}";
    } else if (take_prefix(rest, "$_")) {
      skip_all(rest, "0123456789");
      name += "{lambda}";
    } else if (take_prefix(rest, "::operator")) {
      const std::string_view sign = rest.substr(0, rest.find_first_not_of("<>[]-=!+*/%&|^~"));
      name.append("::operator").append(sign);
      rest.remove_prefix(sign.size());
    } else if (const std::size_t kind = std::string_view{"(<["}.find(rest.front());
               kind != rest.npos) {
      skip_group(rest, ")>]"[kind]);
    } else if (take_prefix(rest, " ")) {
      if (!rest.empty() && rest.front() != '[' && rest.front() != '<') {
        name.clear();  // That was the return type.
      }
    } else {
      name += rest.front();
      rest.remove_prefix(1);
    }
  }
  return name;
}

}  // namespace whorl::detail
