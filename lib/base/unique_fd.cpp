#include <whorl/base/unique_fd.hpp>

#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace whorl {

unique_fd::~unique_fd() {
  if (fd_ >= 0) {
    ::close(fd_);
  }
}

unique_fd detail::checked_fd(int fd, const char* operation) {
  if (fd < 0) {
    throw std::system_error{errno, std::generic_category(), operation};
  }
  return unique_fd{fd};
}

}  // namespace whorl
