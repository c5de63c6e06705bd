#include "fs/open.hpp"

#include <whorl/core/yield.hpp>

#include "fs/system.hpp"
#include "io/disk_thread.hpp"
#include "io/system_failure.hpp"

#include <fcntl.h>
#include <unistd.h>

namespace whorl::detail {
namespace {

outcome<opened_file> inspect_opened(int returned, const std::filesystem::path& path) {
  unique_fd fd{returned};
  struct ::stat status{};
  if (!fd || ::fstat(fd.get(), &status) < 0) {
    return failure_of(last_error(), "open", path.native());
  }
  if (S_ISDIR(status.st_mode)) {
    return failure_of(std::errc::is_a_directory, "open", path.native());
  }
  return opened_file{std::move(fd), status.st_mode, static_cast<std::uint64_t>(status.st_size)};
}

}  // namespace

fallible<opened_file> open_path(const std::filesystem::path& path, int flags, mode_t mode) {
  if (auto going = co_await attempt(checkpoint()); !going) {
    co_return going.take_error();
  }
  if (has_nul(path)) {
    co_return refuse_nul("open", path);
  }
  flags |= O_CLOEXEC | O_NONBLOCK | O_NOCTTY;
  if ((flags & O_CREAT) == 0) {
    if (const int fd = open_cached(path, flags); fd >= 0 || errno == ENOENT) {
      co_return inspect_opened(fd, path);
    }
  }
  const auto job = [&] { return inspect_opened(open_retrying(path, flags, mode), path); };
  co_return co_await attempt(on_disk_thread(job));
}

shared_file::pointer share(opened_file opened, const std::filesystem::path& path) {
  const bool is_file = S_ISREG(opened.mode) || S_ISBLK(opened.mode);
  const int fd = opened.fd.get();
  if (is_file) {
    // To a ring, a non-blocking file is one that must not wait for the disk.
    ::fcntl(fd, F_SETFL, ::fcntl(fd, F_GETFL) & ~O_NONBLOCK);
  }
  std::string name = path.native();
  io::descriptor descriptor =
      own_descriptor(opened.fd.release(), is_file ? medium::file : medium::pipe, std::move(name),
                     [](int owned) noexcept { ::close(owned); });
  return std::make_shared<shared_file>(std::move(descriptor), S_ISFIFO(opened.mode));
}

}  // namespace whorl::detail
