#include <whorl/io/standard_streams.hpp>

#include "io/shared_file.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <mutex>

namespace whorl::io {
namespace {

using detail::shared_file;

constexpr std::array standard_names{"standard input", "standard output", "standard error"};

/// What all tasks share for `fd`, for as long as the same thing is behind it.
shared_file::pointer standard_file(int fd) {
  struct borrowed {
    std::mutex lock;
    dev_t device = 0;
    ino_t inode = 0;
    shared_file::pointer file;
  };
  // Never destroyed, since tasks may still be writing when the process exits.
  static auto* const all = new std::array<borrowed, standard_names.size()>;

  struct ::stat now{};
  ::fstat(fd, &now);  // If it is closed, `borrow` says so.
  borrowed& known = (*all)[fd];
  const std::lock_guard lock{known.lock};
  if (!known.file || known.device != now.st_dev || known.inode != now.st_ino) {
    known.file = std::make_shared<shared_file>(descriptor::borrow(fd, standard_names[fd]));
    known.device = now.st_dev;
    known.inode = now.st_ino;
  }
  return known.file;
}

fallible<std::size_t> read_standard(int fd, std::span<std::byte> room) {
  co_return co_await attempt(shared_file::read_some(standard_file(fd), room));
}

fallible<> write_standard(int fd, std::span<const std::byte> bytes) {
  co_return co_await attempt(shared_file::write_all(standard_file(fd), bytes));
}

}  // namespace

fallible<std::size_t> standard_stream::read_some(std::span<std::byte> room) const {
  return read_standard(fd_, room);
}

fallible<> standard_stream::write_all(std::span<const std::byte> bytes) const {
  return write_standard(fd_, bytes);
}

std::size_t standard_stream::take_interrupted_write() const {
  return standard_file(fd_)->take_interrupted_write();
}

bool standard_stream::is_terminal() const noexcept {
  return ::isatty(fd_) == 1;
}

std::string standard_stream::name() const {
  return standard_names[fd_];
}

standard_stream& standard_input() noexcept {
  static constinit standard_stream stream{STDIN_FILENO};
  return stream;
}

standard_stream& standard_output() noexcept {
  static constinit standard_stream stream{STDOUT_FILENO};
  return stream;
}

standard_stream& standard_error() noexcept {
  static constinit standard_stream stream{STDERR_FILENO};
  return stream;
}

}  // namespace whorl::io
