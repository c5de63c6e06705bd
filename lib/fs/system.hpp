#pragma once

#include <whorl/core/failure.hpp>
#include <whorl/fs/file_info.hpp>

#include <sys/stat.h>

#include <filesystem>
#include <optional>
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

/// As `open`, but it fails with `EAGAIN` unless the kernel has the whole path in its cache. Any
/// error but `ENOENT` may also mean that a sandbox lacks the call.
[[nodiscard]] int open_cached(const std::filesystem::path& path, int flags) noexcept;

[[nodiscard]] std::filesystem::file_type type_of(mode_t mode) noexcept;

/// As `stat` of `name` if `at` is `AT_FDCWD`, and as `fstat` of `at` if `name` is empty.
[[nodiscard]] int describe(int at, const char* name, fs::file_info& found) noexcept;

/// The same without waiting. Nothing for a file that only a server may know the truth about.
[[nodiscard]] std::optional<fs::file_info> describe_cached(int fd) noexcept;

}  // namespace whorl::detail
