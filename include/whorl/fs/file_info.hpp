#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>

namespace whorl::fs {

/// What the file system knows about a file.
struct file_info {
  /// The two parts of its mode.
  std::filesystem::file_type type = std::filesystem::file_type::unknown;
  std::filesystem::perms permissions = std::filesystem::perms::none;
  /// In bytes. Files such as those of /proc state a size that is not their length.
  std::uint64_t size = 0;
  std::chrono::system_clock::time_point modified;
};

}  // namespace whorl::fs
