#include "fs/system.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/openat2.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>

namespace whorl::detail {
namespace {

constexpr unsigned described_fields = STATX_TYPE | STATX_MODE | STATX_SIZE | STATX_MTIME;

fs::file_info info_of(const struct ::statx& status) noexcept {
  // A file may bear a date that the clock cannot hold.
  constexpr time_t furthest = std::chrono::seconds{std::chrono::years{290}}.count();
  const std::chrono::seconds seconds{
      std::clamp<time_t>(status.stx_mtime.tv_sec, -furthest, furthest)};
  return {.type = type_of(status.stx_mode),
          .permissions = static_cast<std::filesystem::perms>(status.stx_mode & ALLPERMS),
          .size = status.stx_size,
          .modified = std::chrono::system_clock::time_point{
              seconds + std::chrono::nanoseconds{status.stx_mtime.tv_nsec}}};
}

}  // namespace

failure refuse_nul(std::string_view operation, const std::filesystem::path& path) {
  return {std::errc::invalid_argument,
          fmt::format("{} {}: the path goes on after a NUL byte", operation, path.c_str())};
}

int open_retrying(const std::filesystem::path& path, int flags, mode_t mode) noexcept {
  return static_cast<int>(TEMP_FAILURE_RETRY(::open(path.c_str(), flags, mode)));
}

int open_cached(const std::filesystem::path& path, int flags) noexcept {
  const open_how how{.flags = static_cast<unsigned>(flags), .mode = 0, .resolve = RESOLVE_CACHED};
  return static_cast<int>(::syscall(SYS_openat2, AT_FDCWD, path.c_str(), &how, sizeof how));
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

int describe(int at, const char* name, fs::file_info& found) noexcept {
  struct ::statx status{};
  const int flags = at == AT_FDCWD ? AT_NO_AUTOMOUNT : AT_EMPTY_PATH;
  const int returned = ::statx(at, name, flags, described_fields, &status);
  found = info_of(status);
  return returned;
}

std::optional<fs::file_info> describe_cached(int fd) noexcept {
  struct ::statx status{};
  // NFS, FUSE and the other file systems without a disk of their own have device numbers of major
  // 0.
  if (::statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, described_fields, &status) < 0 ||
      status.stx_dev_major == 0) {
    return std::nullopt;
  }
  return info_of(status);
}

}  // namespace whorl::detail
