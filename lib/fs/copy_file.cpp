#include <whorl/fs/whole_file.hpp>

#include "fs/replacement.hpp"
#include "fs/system.hpp"
#include "io/disk_thread.hpp"
#include "io/system_failure.hpp"

#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <vector>

namespace whorl::fs {
namespace {

/// One copy, on a thread that may block.
class file_copy {
 public:
  file_copy(const std::filesystem::path& from, const std::filesystem::path& to)
      : from_{&from}, to_{&to} {}

  outcome<std::uint64_t> run(const std::stop_token& stop) {
    source_ =
        unique_fd{detail::open_retrying(*from_, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)};
    if (!source_ || ::fstat(source_.get(), &status_) < 0) {
      return detail::failure_of(detail::last_error(), "open", from_->native());
    }
    if (const std::error_code error = target_.aim_at(*to_)) {
      return fail(error);
    }
    if (!S_ISREG(status_.st_mode) || target_.target_is_special()) {
      return fail(std::make_error_code(std::errc::invalid_argument), " (not a regular file)");
    }
    if (const std::error_code error = target_.create(status_.st_mode & ACCESSPERMS)) {
      return fail(error);
    }
    const bool is_cloned = ::ioctl(target_.fd(), FICLONE, source_.get()) == 0;
    outcome<std::uint64_t> length = is_cloned ? status_.st_size : copy_data(stop);
    if (!length) {
      return length;
    }
    if (const std::error_code error = target_.commit(detail::replacement::durability::cached)) {
      return fail(error);
    }
    return length;
  }

 private:
  // Large reads and writes into space that is already allocated take a third less time on ext4 than
  // copy_file_range, which goes through a pipe.
  outcome<std::uint64_t> copy_data(const std::stop_token& stop) {
    const auto size = static_cast<std::size_t>(status_.st_size);
    const bool has_holes = status_.st_blocks * S_BLKSIZE < status_.st_size;
    if (!has_holes && size > detail::replacement::step) {
      ::fallocate(target_.fd(), FALLOC_FL_KEEP_SIZE, 0, status_.st_size);  // Only a hint.
    }
    std::vector<std::byte> buffer(std::clamp<std::size_t>(size, 4096, detail::replacement::step));
    off_t at = 0;
    while (!stop.stop_requested()) {
      const std::size_t wanted = has_holes ? skip_hole(at, buffer.size()) : buffer.size();
      const ssize_t count = TEMP_FAILURE_RETRY(::pread(source_.get(), buffer.data(), wanted, at));
      // The truncation makes the hole that a file may end in.
      if (count < 0 || (count == 0 && TEMP_FAILURE_RETRY(::ftruncate(target_.fd(), at)) < 0)) {
        return fail(detail::last_error());
      }
      if (count == 0) {
        return at;
      }
      if (const std::error_code error = target_.write(at, std::span{buffer}.first(count))) {
        return fail(error);
      }
      at += count;
    }
    return failure::cancellation();
  }

  /// Moves `at` to the next data, and gives how much of that to read.
  std::size_t skip_hole(off_t& at, std::size_t most) const noexcept {
    const off_t data = ::lseek(source_.get(), at, SEEK_DATA);
    if (data < 0) {
      at = errno == ENXIO ? std::max(at, status_.st_size) : at;
      return most;
    }
    at = data;
    const off_t hole = ::lseek(source_.get(), at, SEEK_HOLE);
    return hole > at ? std::min<std::size_t>(hole - at, most) : most;
  }

  [[nodiscard]] failure fail(std::error_code error, std::string_view note = {}) const {
    return {error, fmt::format("copy {} to {}{}", from_->native(), to_->native(), note)};
  }

  const std::filesystem::path* from_;
  const std::filesystem::path* to_;
  unique_fd source_;
  struct ::stat status_{};
  detail::replacement target_;
};

}  // namespace

fallible<std::uint64_t> copy_file(std::filesystem::path from, std::filesystem::path to) {
  if (detail::has_nul(from) || detail::has_nul(to)) {
    co_return detail::refuse_nul("copy", detail::has_nul(from) ? from : to);
  }
  const auto job = [&](const std::stop_token& stop) { return file_copy{from, to}.run(stop); };
  co_return co_await attempt(detail::on_disk_thread(job));
}

}  // namespace whorl::fs
