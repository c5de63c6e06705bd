#pragma once

#include <whorl/base/unique_fd.hpp>
#include <whorl/core/fallible.hpp>

#include "io/shared_file.hpp"

#include <sys/types.h>

#include <cstdint>
#include <filesystem>

namespace whorl::detail {

struct opened_file {
  /// Non-blocking, so that opening a named pipe does not wait.
  unique_fd fd;
  mode_t mode;
  std::uint64_t size;
};

/// Opens anything but a directory: on the spot if the kernel has the whole path in its cache, and
/// otherwise on the blocking pool.
fallible<opened_file> open_path(const std::filesystem::path& path, int flags, mode_t mode = 0);

shared_file::pointer share(opened_file opened, const std::filesystem::path& path);

}  // namespace whorl::detail
