#pragma once

// Whole files. Each function throws `std::system_error` with the operation and the path.

#include <whorl/core/fallible.hpp>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <limits>
#include <span>
#include <string>
#include <string_view>

namespace whorl::fs {

/// Gives all the bytes of a file, also of one that states no size: a pipe, or a file of /proc.
/// Throws `io::errc::too_long` if there are more than `limit`. Cancelling discards what was read.
fallible<std::string> read_file(std::filesystem::path path,
                                std::size_t limit = std::numeric_limits<std::size_t>::max());

/// Replaces a file atomically and durably: readers see all of the old contents or all of the new,
/// and the new ones are on disk when it returns. If it is cancelled or cannot write them, the old
/// file is untouched.
///
/// The file keeps its mode and, as far as the process may set it, its owner. A symbolic link stays,
/// and what it leads to is replaced. A device, a pipe or a file of /proc is simply written to.
fallible<> write_file(std::filesystem::path path, std::span<const std::byte> contents);
fallible<> write_file(std::filesystem::path path, std::string_view contents);

/// Copies a regular file, and gives its length. It replaces `to` as `write_file` does, but does not
/// wait for the disk. Holes stay holes, and blocks are shared where the file system can do that. A
/// new file has the mode of `from`, less the umask.
fallible<std::uint64_t> copy_file(std::filesystem::path from, std::filesystem::path to);

}  // namespace whorl::fs
