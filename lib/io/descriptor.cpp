#include <whorl/io/descriptor.hpp>

#include "io/open_file.hpp"
#include "io/system_failure.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <utility>

namespace whorl {

void detail::open_file_closer::operator()(open_file* file) const noexcept {
  file->close();
}

io::descriptor detail::own_descriptor(int fd, medium kind, std::string name, fd_closer closer) {
  try {
    io::descriptor made;
    made.file_.reset(new open_file{fd, kind, std::move(name), closer});
    return made;
  } catch (...) {
    closer(fd);
    throw;
  }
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
    detail::failure_of(detail::last_error(), "adopt", name).raise();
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

descriptor descriptor::adopt(unique_fd fd, std::string name) {
  const medium kind = medium_of(fd.get(), name, medium::pipe);
  checked_for(name, ::fcntl(fd.get(), F_SETFD, FD_CLOEXEC));
  if (kind != medium::file) {
    const int flags = checked_for(name, ::fcntl(fd.get(), F_GETFL));
    checked_for(name, ::fcntl(fd.get(), F_SETFL, flags | O_NONBLOCK));
  }
  return detail::own_descriptor(fd.release(), kind, std::move(name), close_owned);
}

descriptor descriptor::borrow(int fd, std::string name) {
  const medium kind = medium_of(fd, name, medium::blocking_pipe);
  if (unique_fd fresh = kind == medium::blocking_pipe ? reopen_terminal(fd) : unique_fd{}) {
    return detail::own_descriptor(fresh.release(), medium::pipe, std::move(name), close_owned);
  }
  return detail::own_descriptor(fd, kind, std::move(name), leave_open);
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

}  // namespace io
}  // namespace whorl
