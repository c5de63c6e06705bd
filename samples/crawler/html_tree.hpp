#pragma once

#include <gumbo.h>

#include <memory_resource>
#include <stop_token>
#include <string_view>
#include <vector>

namespace crawler {

/// The HTML elements of a page in UTF-8, in document order. They last as long as `memory`.
///
/// Some markup takes gumbo minutes, and some fails one of its assertions. Either throws
/// `std::runtime_error` here, as does a stop.
std::vector<const GumboElement*> parse_html(std::string_view page,
                                            std::pmr::monotonic_buffer_resource& memory,
                                            const std::stop_token& stop);

}  // namespace crawler
