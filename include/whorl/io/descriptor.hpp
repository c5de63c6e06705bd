#pragma once

#include <whorl/base/contract.hpp>
#include <whorl/base/unique_fd.hpp>
#include <whorl/io/bytes.hpp>
#include <whorl/io/operations.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace whorl {
namespace io {
class descriptor;
}

namespace detail {

using fd_closer = void (*)(int fd) noexcept;

struct open_file_closer {
  void operator()(open_file* file) const noexcept;
};

/// Takes over `fd`, which is known to be of that kind and in the mode that the kind implies.
/// `closer` gets it in the end, even if this throws.
io::descriptor own_descriptor(int fd, medium kind, std::string name, fd_closer closer);

}  // namespace detail

namespace io {

/// A socket, pipe, terminal or file that tasks read and write. It belongs to no thread or runtime.
///
/// Any number of tasks may use it at once: one reads and one writes, and the others queue in order.
/// Operations throw `std::system_error`, whose message has the descriptor's name, and no write
/// raises SIGPIPE. What they are given must last until they end. Using a descriptor that is empty,
/// closed or moved from throws `usage_error`.
class descriptor {
 public:
  /// An empty descriptor.
  descriptor() = default;

  /// Takes over `fd`, and makes it close-on-exec and, unless it is a file, non-blocking. Throws
  /// `std::system_error`.
  static descriptor adopt(unique_fd fd, std::string name);

  /// Uses `fd`, which must stay open, without closing it or changing its flags: the way for one
  /// that other processes share, such as standard input. Throws `std::system_error`.
  static descriptor borrow(int fd, std::string name);

  /// False if the descriptor is empty.
  explicit operator bool() const noexcept { return file_ != nullptr; }

  /// Waits for bytes, and gives how many it has read: zero at the end, or if there is no room.
  /// Cancelling it reads nothing, or gives what it has read.
  [[nodiscard]] detail::read_operation read_some(std::span<std::byte> room) {
    return {file(), room, detail::io_call::current_position};
  }

  /// The same into several rooms in turn, of which it uses the first 32.
  [[nodiscard]] detail::scatter_operation read_some(std::span<const std::span<std::byte>> rooms) {
    return {file(), rooms};
  }

  /// The same into a buffer that is found only when bytes arrive, so that waiting takes no memory.
  /// The buffer is empty at the end.
  [[nodiscard]] detail::receive_buffer_operation receive() {
    return detail::receive_buffer_operation{file()};
  }

  /// Writes all the bytes, with no other write in between. If cancelling it leaves only a part
  /// written, further writes throw `operation_not_permitted` until `take_interrupted_write`.
  [[nodiscard]] detail::write_operation write_all(std::span<const std::byte> bytes) {
    return {file(), bytes, detail::io_call::current_position};
  }
  [[nodiscard]] detail::write_operation write_all(std::string_view text) {
    return write_all(detail::bytes_of(text));
  }

  /// The same for any number of pieces, in few system calls.
  [[nodiscard]] detail::gather_operation write_all(
      std::span<const std::span<const std::byte>> pieces) {
    return {file(), pieces};
  }

  /// How many bytes of the last `write_all` that failed or was cancelled went out. Asking resets
  /// that to zero, and allows writes again.
  std::size_t take_interrupted_write() const;

  /// As `read_some`, at a place in a file. It does not queue.
  [[nodiscard]] detail::read_operation read_some_at(std::uint64_t offset,
                                                    std::span<std::byte> room) {
    return {file(), room, explicit_offset(offset)};
  }

  /// As `write_all`, at a place in a file. It does not queue.
  [[nodiscard]] detail::write_operation write_all_at(std::uint64_t offset,
                                                     std::span<const std::byte> bytes) {
    return {file(), bytes, explicit_offset(offset)};
  }

  /// Empties the descriptor, as destroying it does. Operations that are waiting throw
  /// `bad_file_descriptor`, and the last of them closes it. No other thread may be in a member.
  void close() noexcept { file_.reset(); }

  /// Whether this is a regular file or a block device. Operations on those block the worker, but
  /// for the two with an offset on io_uring. An `fs::file` never does.
  [[nodiscard]] bool is_file() const;

  /// The number, which stays the descriptor's own.
  [[nodiscard]] int native_handle() const;

  /// What errors call it.
  [[nodiscard]] const std::string& name() const;

 protected:
  [[nodiscard]] detail::open_file& file() const {
    detail::expects(file_ != nullptr,
                    "used a stream or socket that is empty, closed or moved from");
    return *file_;
  }

 private:
  friend descriptor detail::own_descriptor(int fd, detail::medium kind, std::string name,
                                           detail::fd_closer closer);

  /// Keeps an absurd offset from meaning the current position. The kernel refuses it.
  static constexpr std::uint64_t explicit_offset(std::uint64_t offset) noexcept {
    return std::min(offset, std::uint64_t{1} << 63U);
  }

  std::unique_ptr<detail::open_file, detail::open_file_closer> file_;
};

/// Waits until reading `fd` would not block, which includes its end and an error. `fd` is borrowed,
/// and should stay open until the wait has ended. Any number of tasks may wait on it. Throws
/// `std::system_error` if it is not open. Cancelling it has no effect on `fd`.
[[nodiscard]] inline detail::void_io_operation wait_readable(int fd) noexcept {
  return {nullptr, {.fd = fd, .action = detail::verb::await_readable}};
}

/// As `wait_readable`, for writing.
[[nodiscard]] inline detail::void_io_operation wait_writable(int fd) noexcept {
  return {nullptr, {.fd = fd, .action = detail::verb::await_writable}};
}

}  // namespace io
}  // namespace whorl
