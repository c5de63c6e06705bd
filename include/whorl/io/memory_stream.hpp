#pragma once

#include <whorl/base/quantity.hpp>
#include <whorl/core/fallible.hpp>
#include <whorl/io/bytes.hpp>

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace whorl {
namespace detail {

class memory_pipe;

}  // namespace detail

namespace io {

/// One end of a connection within the process, which behaves as a socket does. Any number of tasks
/// may use it at once: one reads and one writes, and the others queue in order. Destroying it
/// closes it. Using one that is closed or moved from throws `usage_error`.
class memory_stream {
 public:
  /// Two connected ends. Each way holds `capacity` bytes before its writer waits. Throws
  /// `usage_error` unless that is positive.
  static std::pair<memory_stream, memory_stream> pair(quantity capacity = 65'536);

  memory_stream(memory_stream&&) noexcept = default;
  memory_stream& operator=(memory_stream other) noexcept;
  ~memory_stream() { close(); }

  /// Waits for bytes, and gives how many it has read: zero at the end, or if there is no room.
  /// Cancelling it reads nothing.
  fallible<std::size_t> read_some(std::span<std::byte> room);

  /// Writes all the bytes. Throws `broken_pipe` once the other end is closed. If cancelling it
  /// leaves a part written, writes throw `operation_not_permitted` until `take_interrupted_write`.
  fallible<> write_all(std::span<const std::byte> bytes);
  fallible<> write_all(std::string_view text) { return write_all(detail::bytes_of(text)); }

  /// How many bytes of the last `write_all` that failed or was cancelled went out. Asking resets
  /// that to zero, and allows writes again.
  std::size_t take_interrupted_write();

  /// Lets the other end read to the end of what has been written, and no further.
  void shutdown_write();

  /// Ends both ways. Operations that are waiting on this end throw.
  void close() noexcept;

  /// What errors call it.
  [[nodiscard]] static std::string name() { return "a memory stream"; }

 private:
  using pipe = std::shared_ptr<detail::memory_pipe>;

  memory_stream(pipe input, pipe output) noexcept
      : input_{std::move(input)}, output_{std::move(output)} {}

  pipe input_;
  pipe output_;
};

}  // namespace io
}  // namespace whorl
