#pragma once

#include <whorl/core/failure.hpp>
#include <whorl/fs/file_info.hpp>

#include <sys/stat.h>

#include <filesystem>
#include <string_view>

namespace whorl::detail {

/// The kernel would take the part before a NUL for the whole path.
[[nodiscard]] inline bool has_nul(const std::filesystem::path& path) noexcept {
  return path.native().find('\0') != std::string::npos;
}

failure refuse_nul(std::string_view operation, const std::filesystem::path& path);

/// As `open`, but a signal does not end it.
[[nodiscard]] int open_retrying(const std::filesystem::path& path, int flags,
                                mode_t mode = 0) noexcept;

[[nodiscard]] std::filesystem::file_type type_of(mode_t mode) noexcept;
[[nodiscard]] fs::file_info info_of(const struct ::stat& status) noexcept;

}  // namespace whorl::detail
