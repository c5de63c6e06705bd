#pragma once

#include <whorl/core/fallible.hpp>
#include <whorl/io/bytes.hpp>

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

namespace whorl::io {

/// Standard input, output or error, be it a terminal, pipe, socket or file. Waiting takes no thread
/// and changes none of the descriptor's flags, which other processes share. It follows `dup2`, and
/// goes past the buffers of `std::cin` and `std::cout`.
///
/// It is a handle that is cheap to copy. Any number of tasks, of any runtime, may use one stream at
/// once, and take turns. Operations throw `std::system_error`, and no write raises SIGPIPE.
class standard_stream {
 public:
  /// Waits for bytes, and gives how many it has read: zero at the end, or if there is no room.
  /// Cancelling it reads nothing, or gives what it has read.
  fallible<std::size_t> read_some(std::span<std::byte> room) const;

  /// Writes all the bytes, with no other task's in between. If cancelling it leaves a part written,
  /// writes throw `operation_not_permitted` until `take_interrupted_write`.
  fallible<> write_all(std::span<const std::byte> bytes) const;
  fallible<> write_all(std::string_view text) const { return write_all(detail::bytes_of(text)); }

  /// How many bytes of the last `write_all` that failed or was cancelled went out. Asking resets
  /// that to zero, and allows writes again.
  std::size_t take_interrupted_write() const;  // NOLINT(*-nodiscard): asking is of use by itself.

  /// Whether a person is at the other end.
  [[nodiscard]] bool is_terminal() const noexcept;

  /// What errors call it: "standard input" and so on.
  [[nodiscard]] std::string name() const;

 private:
  friend standard_stream& standard_input() noexcept;
  friend standard_stream& standard_output() noexcept;
  friend standard_stream& standard_error() noexcept;

  constexpr explicit standard_stream(int fd) noexcept : fd_{fd} {}

  const int fd_;  // NOLINT(*-avoid-const-or-ref-data-members): the three must not be assigned to.
};

/// Descriptor 0.
standard_stream& standard_input() noexcept;

/// Descriptor 1.
standard_stream& standard_output() noexcept;

/// Descriptor 2.
standard_stream& standard_error() noexcept;

}  // namespace whorl::io
