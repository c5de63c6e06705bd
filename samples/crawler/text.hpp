#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace crawler {

inline constexpr std::string_view white_space = " \t\n\f\r";
inline constexpr std::string_view replacement_character = "\uFFFD";

std::string_view trimmed(std::string_view text);
std::string lower_case(std::string_view text);

/// Removes from `text` all up to and including the first of the `separators`, and gives what came
/// before that.
std::string_view take_until(std::string_view& text, std::string_view separators);

/// One spelling for all that RFC 3986 holds to be the same: "%7e%2f é" becomes "~%2F%20%C3%A9".
std::string with_normal_escapes(std::string_view text);

/// iconv's name for the charset that a `Content-Type` gives. Empty if there is none that it knows.
std::string charset_in(std::string_view content_type);

/// Converts between charsets. What cannot be converted becomes `substitute`, a byte at a time.
std::string recoded(std::string text, const std::string& from, const std::string& to,
                    std::string_view substitute);

/// Text in UTF-8, if it begins with a byte-order mark. The mark is removed.
std::optional<std::string> decoded_by_its_mark(std::string_view bytes);

}  // namespace crawler
