#pragma once

#include <utility>

namespace whorl {

/// Owns a file descriptor, and closes it.
class unique_fd {
 public:
  unique_fd() = default;
  explicit unique_fd(int fd) noexcept : fd_{fd} {}
  unique_fd(unique_fd&& other) noexcept : fd_{other.release()} {}
  unique_fd& operator=(unique_fd other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~unique_fd();

  /// Negative if there is none.
  [[nodiscard]] int get() const noexcept { return fd_; }
  [[nodiscard]] int release() noexcept { return std::exchange(fd_, -1); }
  explicit operator bool() const noexcept { return fd_ >= 0; }

 private:
  int fd_ = -1;
};

namespace detail {

/// Owns what a system call returned, or throws `std::system_error` with `errno` and `operation`.
unique_fd checked_fd(int fd, const char* operation);

}  // namespace detail
}  // namespace whorl
