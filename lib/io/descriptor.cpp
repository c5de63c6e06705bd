#include <whorl/io/descriptor.hpp>

#include <whorl/sched/driver.hpp>

#include "io/open_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

namespace whorl {

void detail::open_file_closer::operator()(open_file* file) const noexcept {
  file->close();
}

namespace io {
namespace {

using detail::medium;

void close_owned(int fd) noexcept {
  ::close(fd);
}

void leave_open(int /*fd*/) noexcept {}

int checked_for(const std::string& name, int returned) {
  if (returned < 0) {
    const int error = errno;
    throw std::system_error{error, std::generic_category(), "adopt " + name};
  }
  return returned;
}

/// What is behind `fd`, with `otherwise` for all that is neither a file nor a socket.
medium medium_of(int fd, const std::string& name, medium otherwise) {
  struct stat status{};
  checked_for(name, ::fstat(fd, &status));
  if (S_ISREG(status.st_mode) || S_ISBLK(status.st_mode) || S_ISDIR(status.st_mode)) {
    return medium::file;
  }
  if (!S_ISSOCK(status.st_mode)) {
    return otherwise;
  }
  int type = 0;
  socklen_t size = sizeof type;
  checked_for(name, ::getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &size));
  return type == SOCK_STREAM ? medium::stream_socket : medium::datagram_socket;
}

/// A write to a terminal can block even when it is writable. Opening it afresh gives a non-blocking
/// mode that nobody else sees. Empty if that is not allowed, or would make a new terminal.
unique_fd reopen_terminal(int fd) {
  if (int number = 0; ::isatty(fd) == 0 || ::ioctl(fd, TIOCGPTN, &number) == 0) {
    return {};
  }
  const int access = ::fcntl(fd, F_GETFL) & O_ACCMODE;
  return unique_fd{::open(fmt::format("/proc/self/fd/{}", fd).c_str(),
                          access | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)};
}

}  // namespace

descriptor::descriptor(int fd, medium kind, std::string name, detail::fd_closer closer) {
  try {
    file_.reset(new detail::open_file{fd, kind, std::move(name), closer});
  } catch (...) {
    closer(fd);
    throw;
  }
}

descriptor descriptor::adopt(unique_fd fd, std::string name) {
  const medium kind = medium_of(fd.get(), name, medium::pipe);
  checked_for(name, ::fcntl(fd.get(), F_SETFD, FD_CLOEXEC));
  if (kind != medium::file) {
    const int flags = checked_for(name, ::fcntl(fd.get(), F_GETFL));
    checked_for(name, ::fcntl(fd.get(), F_SETFL, flags | O_NONBLOCK));
  }
  return {fd.release(), kind, std::move(name), close_owned};
}

descriptor descriptor::borrow(int fd, std::string name) {
  const medium kind = medium_of(fd, name, medium::blocking_pipe);
  if (unique_fd own = kind == medium::blocking_pipe ? reopen_terminal(fd) : unique_fd{}) {
    return {own.release(), medium::pipe, std::move(name), close_owned};
  }
  return {fd, kind, std::move(name), leave_open};
}

std::size_t descriptor::take_interrupted_write() const {
  return file().take_interrupted_write();
}

bool descriptor::is_file() const {
  return file().kind() == medium::file;
}

int descriptor::native_handle() const {
  return file().fd();
}

const std::string& descriptor::name() const {
  return file().name();
}

bool driver_does_files() noexcept {
  return detail::current_driver().does_files();
}

}  // namespace io
}  // namespace whorl
