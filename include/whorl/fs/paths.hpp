#pragma once

// Operations on names. Each runs on the blocking pool if it could wait for a disk, and throws
// `std::system_error` with the operation and the path. Cancelling drops one that has not started,
// and waits for one that has.

#include <whorl/core/fallible.hpp>
#include <whorl/fs/file_info.hpp>

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace whorl::fs {

/// One name in a directory.
struct directory_entry {
  /// Without the directory.
  std::string name;
  /// That of the entry itself: a symbolic link is not followed.
  std::filesystem::file_type type = std::filesystem::file_type::unknown;
};

/// Describes a file, following symbolic links.
fallible<file_info> stat(std::filesystem::path path);

/// False if nothing has that name. Throws if that cannot be told.
fallible<bool> exists(std::filesystem::path path);

/// Moves a file or directory within its file system, atomically replacing what was at `to`.
fallible<> rename(std::filesystem::path from, std::filesystem::path to);

/// Removes a file, a symbolic link or an empty directory. Throws if there is none.
fallible<> remove(std::filesystem::path path);

/// Removes a tree, without following links, and gives the number of names removed: 0 if none.
fallible<std::uintmax_t> remove_all(std::filesystem::path path);

/// Makes one directory. Throws if the name is taken.
fallible<> create_directory(std::filesystem::path path);

/// Makes a directory and its parents, as far as they are missing.
fallible<> create_directories(std::filesystem::path path);

/// The entries of a directory, without "." and "..", sorted by the bytes of their names.
fallible<std::vector<directory_entry>> list_directory(std::filesystem::path path);

}  // namespace whorl::fs
