#include <whorl/fs/whole_file.hpp>

#include <whorl/io/errc.hpp>

#include "fs/open.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>

namespace whorl::fs {
namespace {

using detail::shared_file;

failure refuse_size(const std::string& name, std::size_t limit) {
  return {io::errc::too_long, fmt::format("read {}: more than {} bytes", name, limit)};
}

std::span<std::byte> room_after(std::size_t filled, std::string& contents) noexcept {
  return std::as_writable_bytes(std::span{contents}).subspan(filled);
}

fallible<std::string> read_in_steps(shared_file::pointer file, std::size_t stated_size,
                                    std::size_t limit) {
  constexpr std::size_t first_step = 4096;
  std::string contents;
  contents.reserve(stated_size + 1);
  for (std::size_t filled = 0;;) {
    if (filled == contents.size()) {
      // Growing in steps keeps the zeroing of a large string from holding up the worker.
      const std::size_t wanted =
          filled < stated_size ? stated_size + 1 - filled : std::max(filled, first_step);
      contents.resize(filled + std::min(wanted, shared_file::longest_cached_read));
    }
    auto count = co_await attempt(shared_file::read_some(file, room_after(filled, contents)));
    if (!count) {
      co_return count.take_error();
    }
    filled += *count;
    if (filled > limit) {
      co_return refuse_size(file->descriptor().name(), limit);
    }
    if (*count == 0 || (filled == stated_size && filled < contents.size())) {
      contents.resize(filled);
      co_return std::move(contents);
    }
  }
}

}  // namespace

// Asking for one byte more than the stated size, and not getting it, saves the read that would find
// the end.
fallible<std::string> read_file(std::filesystem::path path, std::size_t limit) {
  auto opened = co_await attempt(detail::open_path(path, O_RDONLY));
  if (!opened) {
    co_return opened.take_error();
  }
  const std::size_t size = S_ISREG(opened->mode) ? opened->size : 0;
  // The files of /sys all state one page, so a small size proves nothing.
  if (size > std::max(limit, shared_file::longest_cached_read)) {
    co_return refuse_size(path.native(), limit);
  }
  if (size != 0 && size <= limit && size < shared_file::longest_cached_read) {
    std::string contents(size + 1, '\0');
    if (std::cmp_equal(detail::read_cached(opened->fd.get(), 0, room_after(0, contents)), size)) {
      contents.pop_back();
      co_return std::move(contents);
    }
  }
  shared_file::pointer file = detail::share(std::move(*opened), path);
  co_return co_await attempt(read_in_steps(std::move(file), size, limit));
}

}  // namespace whorl::fs
