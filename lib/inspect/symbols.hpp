#pragma once

#include <whorl/inspect/task_chain.hpp>

#include "inspect/chain.hpp"

#include <span>
#include <string>
#include <string_view>

namespace whorl::detail {

/// Names a chain, leaving out native functions and whorl's own plumbing, unless that is all there
/// is. Any thread may call it. The first call reads the program's symbols, and may take a while.
task_chain name_chain(std::span<const address> frames);

/// A demangled function name without its types and clone suffix: "app::serve::{lambda}".
std::string shorten(std::string_view demangled);

}  // namespace whorl::detail
