#include <whorl/fs/file.hpp>

#include <whorl/core/yield.hpp>

#include "fs/open.hpp"
#include "fs/system.hpp"
#include "io/disk_thread.hpp"
#include "io/system_failure.hpp"

#include <fcntl.h>
#include <unistd.h>

namespace whorl::fs {
namespace {

using detail::shared_file;

int flags_for(open_mode mode) noexcept {
  switch (mode) {
    case open_mode::read:
      break;
    case open_mode::write:
      return O_WRONLY | O_CREAT | O_TRUNC;
    case open_mode::append:
      return O_WRONLY | O_CREAT | O_APPEND;
    case open_mode::read_write:
      return O_RDWR | O_CREAT;
    case open_mode::create_new:
      return O_RDWR | O_CREAT | O_EXCL;
  }
  return O_RDONLY;
}

/// Makes the system call `call(fd)` on the pool.
template <class Call>
fallible<> on_descriptor(shared_file::pointer file, std::string_view operation, Call call) {
  const auto job = [&]() -> outcome<> {
    if (TEMP_FAILURE_RETRY(call(file->descriptor().native_handle())) < 0) {
      return detail::failure_of(detail::last_error(), operation, file->descriptor().name());
    }
    return {};
  };
  co_return co_await attempt(detail::on_disk_thread(job));
}

fallible<file_info> describe_file(shared_file::pointer file) {
  if (auto going = co_await attempt(checkpoint()); !going) {
    co_return going.take_error();
  }
  if (const auto cached = detail::describe_cached(file->descriptor().native_handle())) {
    co_return *cached;
  }
  file_info found;
  const auto call = [&found](int fd) { return detail::describe(fd, "", found); };
  if (auto done = co_await attempt(on_descriptor(std::move(file), "stat", call)); !done) {
    co_return done.take_error();
  }
  co_return found;
}

}  // namespace

fallible<file> file::open(std::filesystem::path path, open_mode mode,
                          std::filesystem::perms permissions) {
  auto opened =
      co_await attempt(detail::open_path(path, flags_for(mode), static_cast<mode_t>(permissions)));
  if (!opened) {
    co_return opened.take_error();
  }
  file made;
  made.shared_ = detail::share(std::move(*opened), path);
  made.appends_ = mode == open_mode::append;
  co_return std::move(made);
}

const shared_file::pointer& file::shared() const {
  detail::expects(shared_ != nullptr, "used a file that is closed or moved from");
  return shared_;
}

fallible<std::size_t> file::read_at(std::uint64_t offset, std::span<std::byte> room) const {
  return shared_file::read_at(shared(), offset, room);
}

fallible<> file::write_at(std::uint64_t offset, std::span<const std::byte> bytes) const {
  detail::expects(!appends_, "write_at on a file that was opened to append would write at its end");
  return shared_file::write_at(shared(), offset, bytes);
}

fallible<std::size_t> file::read_some(std::span<std::byte> room) const {
  return shared_file::read_some(shared(), room);
}

fallible<> file::write_all(std::span<const std::byte> bytes) const {
  return shared_file::write_all(shared(), bytes);
}

std::size_t file::take_interrupted_write() {
  return shared()->take_interrupted_write();
}

fallible<> file::sync() const {
  return on_descriptor(shared(), "sync", [](int fd) { return ::fsync(fd); });
}

fallible<> file::truncate(std::uint64_t size) const {
  return on_descriptor(shared(), "truncate",
                       [size](int fd) { return ::ftruncate(fd, static_cast<off_t>(size)); });
}

fallible<file_info> file::stat() const {
  return describe_file(shared());
}

const std::string& file::name() const {
  return shared()->descriptor().name();
}

int file::native_handle() const {
  return shared()->descriptor().native_handle();
}

}  // namespace whorl::fs
