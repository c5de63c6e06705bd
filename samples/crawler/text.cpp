#include "text.hpp"

#include <fmt/format.h>
#include <iconv.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cerrno>
#include <charconv>
#include <cstdint>
#include <map>
#include <memory>
#include <system_error>
#include <utility>

namespace crawler {
namespace {

/// Null if iconv does not know one of the two.
auto open_converter(const std::string& from, const std::string& to) {
  iconv_t opened = ::iconv_open(to.c_str(), from.c_str());
  return std::unique_ptr<void, int (*)(iconv_t)>{
      reinterpret_cast<std::intptr_t>(opened) == -1 ? nullptr : opened, ::iconv_close};
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(white_space), text.size()));
  return text.substr(0, text.find_last_not_of(white_space) + 1);
}

std::string lower_case(std::string_view text) {
  std::string lower{text};
  std::ranges::transform(lower, lower.begin(),
                         [](unsigned char each) { return std::tolower(each); });
  return lower;
}

std::string_view take_until(std::string_view& text, std::string_view separators) {
  const std::string_view taken = text.substr(0, text.find_first_of(separators));
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return taken;
}

std::string with_normal_escapes(std::string_view text) {
  std::string normal;
  for (std::size_t at = 0; at < text.size(); ++at) {
    auto byte = static_cast<unsigned char>(text[at]);
    bool stands_bare = std::isgraph(byte) != 0 && byte != '"' && byte != '<' && byte != '>';
    if (const std::string_view digits = text.substr(at + 1, 2);
        byte == '%' && digits.size() == 2 &&
        std::ranges::all_of(digits, [](unsigned char each) { return std::isxdigit(each) != 0; })) {
      std::from_chars(digits.data(), digits.data() + digits.size(), byte, 16);
      stands_bare =
          std::isalnum(byte) != 0 || byte == '-' || byte == '.' || byte == '_' || byte == '~';
      at += digits.size();
    }
    normal += stands_bare ? std::string(1, static_cast<char>(byte)) : fmt::format("%{:02X}", byte);
  }
  return normal;
}

std::string charset_in(std::string_view content_type) {
  // On the web, these labels stand for a larger charset than they do for iconv.
  static const std::map<std::string, std::string> web_meaning{
      {"utf8", "utf-8"},        {"utf-16", "utf-16le"},      {"us-ascii", "cp1252"},
      {"iso-8859-1", "cp1252"}, {"latin1", "cp1252"},        {"iso-8859-9", "cp1254"},
      {"euc-kr", "cp949"},      {"ks_c_5601-1987", "cp949"}, {"windows-949", "cp949"},
      {"gb2312", "gb18030"},    {"gbk", "gb18030"},          {"shift_jis", "cp932"},
      {"x-sjis", "cp932"}};

  const std::string lower = lower_case(content_type);
  std::string_view rest =
      std::string_view{lower}.substr(std::min(lower.find("charset"), lower.size()));
  take_until(rest, "=");
  rest.remove_prefix(std::min(rest.find_first_not_of(" \"'"), rest.size()));
  std::string label{take_until(rest, " \"';,/")};
  if (const auto wider = web_meaning.find(label); wider != web_meaning.end()) {
    return wider->second;
  }
  return !label.empty() && open_converter(label, "utf-8") ? label : "";
}

std::string recoded(std::string text, const std::string& from, const std::string& to,
                    std::string_view substitute) {
  const auto converter = open_converter(from, to);
  if (!converter) {
    throw std::system_error{errno, std::generic_category(), "convert " + from + " to " + to};
  }
  std::string converted;
  char* next = text.data();
  for (std::size_t left = text.size(); left != 0;) {
    std::array<char, 4096> block;
    char* end = block.data();
    std::size_t room = block.size();
    const bool is_stuck =
        ::iconv(converter.get(), &next, &left, &end, &room) == SIZE_MAX && errno != E2BIG;
    converted.append(block.data(), end);
    if (is_stuck) {
      converted += substitute;
      const std::size_t skipped = std::min<std::size_t>(left, from.starts_with("utf-16") ? 2 : 1);
      next += skipped;
      left -= skipped;
    }
  }
  return converted;
}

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

}  // namespace crawler
