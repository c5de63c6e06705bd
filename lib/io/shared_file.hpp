#pragma once

// A descriptor that may turn out to be a regular file, and never blocks a worker if it is.
//
// A read of a file takes what is in the page cache with one call on the spot, which beats a trip
// through the ring. Any other read goes to the ring if it has an offset and the driver has a ring.
// The rest goes to the blocking pool: on ext4 a ring would give each write to a thread too, and one
// that is slower to reach. Each operation shares ownership, so the descriptor outlasts it.

#include <whorl/core/fallible.hpp>
#include <whorl/io/descriptor.hpp>
#include <whorl/io/write_record.hpp>
#include <whorl/sync/mutex.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

namespace whorl::detail {

class shared_file {
 public:
  using pointer = std::shared_ptr<shared_file>;

  /// The most that a worker copies in one call: about a tenth of a millisecond's work.
  static constexpr std::size_t longest_cached_read = std::size_t{1} << 20U;

  /// `awaits_writer` is for a named pipe that was opened without blocking, and so reads as ended
  /// until its first writer comes.
  explicit shared_file(io::descriptor opened, bool awaits_writer = false) noexcept
      : descriptor_{std::move(opened)}, awaits_writer_{awaits_writer} {}

  static fallible<std::size_t> read_some(pointer file, std::span<std::byte> room);
  static fallible<> write_all(pointer file, std::span<const std::byte> bytes);

  /// Fills `room`, unless the file ends first.
  static fallible<std::size_t> read_at(pointer file, std::uint64_t offset,
                                       std::span<std::byte> room);
  static fallible<> write_at(pointer file, std::uint64_t offset, std::span<const std::byte> bytes);

  std::size_t take_interrupted_write();

  [[nodiscard]] const io::descriptor& descriptor() const noexcept { return descriptor_; }

 private:
  [[nodiscard]] outcome<> check_offset(std::string_view operation, std::uint64_t offset) const;
  fallible<std::size_t> read_once(std::uint64_t offset, std::span<std::byte> room);
  /// Adds what goes out to `written`, also if it fails.
  fallible<> write_counting(std::uint64_t offset, std::span<const std::byte> bytes,
                            std::size_t& written);

  io::descriptor descriptor_;
  /// Reads and writes of a file have one position, and take turns with it.
  mutex position_;
  write_record record_;
  std::atomic<bool> awaits_writer_;
};

/// Reads what is in the page cache, without waiting. Negative if that is nothing, or on an error.
std::ptrdiff_t read_cached(int fd, std::uint64_t offset, std::span<std::byte> room) noexcept;

}  // namespace whorl::detail
