#include "fs/replacement.hpp"

#include "fs/system.hpp"
#include "io/system_failure.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <random>

namespace whorl::detail {
namespace {

/// As many as the kernel follows.
constexpr int most_links = 40;

bool belongs_to_kernel(const std::filesystem::path& directory) noexcept {
  struct ::statfs system{};
  return ::statfs(directory.c_str(), &system) == 0 &&
         (system.f_type == PROC_SUPER_MAGIC || system.f_type == SYSFS_MAGIC ||
          system.f_type == CGROUP_SUPER_MAGIC || system.f_type == CGROUP2_SUPER_MAGIC);
}

}  // namespace

replacement::~replacement() {
  if (!temporary_.empty()) {
    ::unlink(temporary_.c_str());
  }
}

std::filesystem::path replacement::directory() const {
  return target_.has_parent_path() ? target_.parent_path() : ".";
}

std::error_code replacement::aim_at(const std::filesystem::path& path) {
  // The kernel follows the links first, since it may forbid one in a directory such as /tmp.
  struct ::stat status{};
  if (::stat(path.c_str(), &status) == 0) {
    old_ = status;
  } else if (errno != ENOENT) {
    return last_error();
  }
  if (old_ && S_ISDIR(old_->st_mode)) {
    return std::make_error_code(std::errc::is_a_directory);
  }
  special_ = old_ && !S_ISREG(old_->st_mode);
  target_ = path;
  for (int links = 0; !special_ && links <= most_links; ++links) {
    special_ = belongs_to_kernel(directory());
    std::error_code not_a_link;
    const std::filesystem::path next = std::filesystem::read_symlink(target_, not_a_link);
    if (not_a_link) {
      return {};
    }
    target_ = directory() / next;
  }
  return special_ ? std::error_code{}
                  : std::make_error_code(std::errc::too_many_symbolic_link_levels);
}

std::error_code replacement::create(mode_t mode) {
  // Renaming would get past a file's being read-only.
  if (old_ && ::faccessat(AT_FDCWD, target_.c_str(), W_OK, AT_EACCESS) < 0) {
    return last_error();
  }
  // Making one asks the processor what it can do, which is slow under a hypervisor.
  thread_local std::random_device random;
  std::filesystem::path name = directory() / fmt::format(".tmp-{:08x}{:08x}", random(), random());
  constexpr int flags = O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC;
  const int fd = open_retrying(name, flags, old_ ? S_IRUSR | S_IWUSR : mode);
  if (fd < 0) {
    return last_error();
  }
  file_ = unique_fd{fd};
  temporary_ = std::move(name);
  return {};
}

std::error_code replacement::write(std::uint64_t offset, std::span<const std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t count =
        TEMP_FAILURE_RETRY(::pwrite(fd(), bytes.data(), bytes.size(), static_cast<off_t>(offset)));
    if (count <= 0) {
      return count < 0 ? last_error() : std::make_error_code(std::errc::io_error);
    }
    bytes = bytes.subspan(count);
    offset += count;
  }
  return {};
}

std::error_code replacement::commit(durability wanted) {
  if (old_) {
    mode_t mode = old_->st_mode & ALLPERMS;
    // Only root may give a file away. What was granted as or to another must not pass to us.
    if (::fchown(fd(), old_->st_uid, static_cast<gid_t>(-1)) < 0) {
      mode &= ~S_ISUID;
    }
    if (::fchown(fd(), static_cast<uid_t>(-1), old_->st_gid) < 0) {
      mode = (mode & ~(S_ISGID | S_IRWXG)) | (mode & S_IRWXO) << 3;
    }
    // File systems without modes, such as FAT, refuse with EPERM.
    if (::fchmod(fd(), mode) < 0 && errno != EPERM) {
      return last_error();
    }
  }
  if ((wanted == durability::synced && TEMP_FAILURE_RETRY(::fsync(fd())) < 0) ||
      ::close(file_.release()) < 0 || ::rename(temporary_.c_str(), target_.c_str()) < 0) {
    return last_error();
  }
  temporary_.clear();
  return wanted == durability::synced ? sync_directory() : std::error_code{};
}

std::error_code replacement::sync_directory() const {
  const unique_fd parent{open_retrying(directory(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
  // EINVAL comes from file systems that have no such thing as syncing a directory.
  if (!parent || (TEMP_FAILURE_RETRY(::fsync(parent.get())) < 0 && errno != EINVAL)) {
    return last_error();
  }
  return {};
}

}  // namespace whorl::detail
