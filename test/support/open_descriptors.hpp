#pragma once

#include <algorithm>
#include <cstddef>
#include <filesystem>

namespace whorl::test {

/// Files are left out: a task dump keeps those that it reads symbols from.
inline std::ptrdiff_t open_descriptors() {
  return std::ranges::count_if(std::filesystem::directory_iterator{"/proc/self/fd"},
                               [](const auto& entry) { return !entry.is_regular_file(); });
}

}  // namespace whorl::test
