#include "io/shared_file.hpp"

#include <whorl/core/yield.hpp>
#include <whorl/sched/driver.hpp>

#include "io/disk_thread.hpp"
#include "io/perform.hpp"
#include "io/system_failure.hpp"

#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <limits>

namespace whorl::detail {
namespace {

/// A call that has reached the disk cannot be cancelled, so none is longer than this.
constexpr std::size_t longest_disk_call = std::size_t{8} << 20U;

template <class Byte>
std::span<Byte> at_most(std::size_t size, std::span<Byte> bytes) noexcept {
  return bytes.first(std::min(size, bytes.size()));
}

/// `call` is `preadv2` or `pwritev2`, to which `current_position` means what it does to a ring.
fallible<std::size_t> move_on_disk_thread(decltype(&::preadv2) call, const io::descriptor& file,
                                          std::uint64_t offset, iovec bytes) {
  return on_disk_thread([=, &file]() -> outcome<std::size_t> {
    const ssize_t count =
        TEMP_FAILURE_RETRY(call(file.native_handle(), &bytes, 1, static_cast<off_t>(offset), 0));
    if (count < 0) {
      return failure_of(last_error(), call == ::preadv2 ? "read" : "write", file.name());
    }
    return static_cast<std::size_t>(count);
  });
}

}  // namespace

std::ptrdiff_t read_cached(int fd, std::uint64_t offset, std::span<std::byte> room) noexcept {
  const iovec into = iovec_of(at_most(shared_file::longest_cached_read, room));
  return bare_call(SYS_preadv2, fd, &into, 1, offset, 0, RWF_NOWAIT);
}

fallible<std::size_t> shared_file::read_once(std::uint64_t offset, std::span<std::byte> room) {
  if (const auto count = read_cached(descriptor_.native_handle(), offset, room); count >= 0) {
    co_return static_cast<std::size_t>(count);
  }
  room = at_most(longest_disk_call, room);
  if (offset == io_call::current_position || !current_driver().does_files()) {
    co_return co_await attempt(move_on_disk_thread(::preadv2, descriptor_, offset, iovec_of(room)));
  }
  co_return co_await attempt(descriptor_.read_some_at(offset, room));
}

fallible<> shared_file::write_counting(std::uint64_t offset, std::span<const std::byte> bytes,
                                       std::size_t& written) {
  while (written < bytes.size()) {
    const auto piece = at_most(longest_disk_call, bytes.subspan(written));
    const std::uint64_t place = offset == io_call::current_position ? offset : offset + written;
    auto count =
        co_await attempt(move_on_disk_thread(::pwritev2, descriptor_, place, iovec_of(piece)));
    if (!count) {
      co_return count.take_error();
    }
    if (*count == 0) {
      co_return failure_of(std::errc::io_error, "write", descriptor_.name());
    }
    written += *count;
  }
  co_return {};
}

fallible<std::size_t> shared_file::read_some(pointer file, std::span<std::byte> room) {
  if (file->awaits_writer_) {
    auto ready = co_await attempt(io::wait_readable(file->descriptor_.native_handle()));
    if (!ready) {
      co_return ready.take_error();
    }
    file->awaits_writer_ = false;
  }
  if (!file->descriptor_.is_file()) {
    co_return co_await attempt(file->descriptor_.read_some(room));
  }
  auto turn = co_await attempt(file->position_.lock());
  if (!turn) {
    co_return turn.take_error();
  }
  co_return co_await attempt(file->read_once(io_call::current_position, room));
}

fallible<> shared_file::write_all(pointer file, std::span<const std::byte> bytes) {
  if (!file->descriptor_.is_file()) {
    co_return co_await attempt(file->descriptor_.write_all(bytes));
  }
  auto turn = co_await attempt(file->position_.lock());
  if (!turn) {
    co_return turn.take_error();
  }
  if (file->record_.refuses_writes()) {
    co_return write_record::refusal(file->descriptor_.name());
  }
  std::size_t written = 0;
  auto wrote = co_await attempt(file->write_counting(io_call::current_position, bytes, written));
  if (!wrote) {
    co_return file->record_.interrupt(written, wrote.take_error());
  }
  co_return {};
}

outcome<> shared_file::check_offset(std::string_view operation, std::uint64_t offset) const {
  if (!descriptor_.is_file()) {
    return failure_of(std::errc::invalid_seek, operation, descriptor_.name());
  }
  if (offset > std::numeric_limits<off_t>::max()) {
    return failure_of(std::errc::invalid_argument, operation, descriptor_.name());
  }
  return {};
}

fallible<std::size_t> shared_file::read_at(pointer file, std::uint64_t offset,
                                           std::span<std::byte> room) {
  if (auto valid = file->check_offset("read", offset); !valid) {
    co_return valid.take_error();
  }
  for (std::size_t total = 0;;) {
    if (auto going = co_await attempt(checkpoint()); !going) {
      co_return going.take_error();
    }
    auto count = co_await attempt(file->read_once(offset + total, room.subspan(total)));
    if (!count) {
      co_return count.take_error();
    }
    total += *count;
    if (*count == 0 || total == room.size()) {
      co_return total;
    }
  }
}

fallible<> shared_file::write_at(pointer file, std::uint64_t offset,
                                 std::span<const std::byte> bytes) {
  if (auto valid = file->check_offset("write", offset); !valid) {
    co_return valid.take_error();
  }
  std::size_t written = 0;
  co_return co_await attempt(file->write_counting(offset, bytes, written));
}

std::size_t shared_file::take_interrupted_write() {
  return descriptor_.is_file() ? record_.take() : descriptor_.take_interrupted_write();
}

}  // namespace whorl::detail
