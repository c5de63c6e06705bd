#include "fs/system.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

namespace whorl::detail {

failure refuse_nul(std::string_view operation, const std::filesystem::path& path) {
  return {std::errc::invalid_argument,
          fmt::format("{} {}: the path goes on after a NUL byte", operation, path.c_str())};
}

int open_retrying(const std::filesystem::path& path, int flags, mode_t mode) noexcept {
  return static_cast<int>(TEMP_FAILURE_RETRY(::open(path.c_str(), flags, mode)));
}

std::filesystem::file_type type_of(mode_t mode) noexcept {
  using enum std::filesystem::file_type;
  switch (mode & S_IFMT) {
    case S_IFREG:
      return regular;
    case S_IFDIR:
      return directory;
    case S_IFLNK:
      return symlink;
    case S_IFBLK:
      return block;
    case S_IFCHR:
      return character;
    case S_IFIFO:
      return fifo;
    case S_IFSOCK:
      return socket;
    default:
      return unknown;
  }
}

fs::file_info info_of(const struct ::stat& status) noexcept {
  // A file may bear a date that the clock cannot hold.
  constexpr time_t furthest = std::chrono::seconds{std::chrono::years{290}}.count();
  const std::chrono::seconds seconds{std::clamp(status.st_mtim.tv_sec, -furthest, furthest)};
  return {.type = type_of(status.st_mode),
          .permissions = static_cast<std::filesystem::perms>(status.st_mode & ALLPERMS),
          .size = static_cast<std::uint64_t>(status.st_size),
          .modified = std::chrono::system_clock::time_point{
              seconds + std::chrono::nanoseconds{status.st_mtim.tv_nsec}}};
}

}  // namespace whorl::detail
