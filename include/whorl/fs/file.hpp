#pragma once

#include <whorl/core/fallible.hpp>
#include <whorl/fs/file_info.hpp>
#include <whorl/io/bytes.hpp>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace whorl {
namespace detail {

class shared_file;

}  // namespace detail

namespace fs {

/// What `file::open` does.
enum class open_mode {
  /// Reads a file that exists.
  read,
  /// Writes a file, which is created or emptied.
  write,
  /// Writes at the end of a file, which is created if need be.
  append,
  /// Reads and writes a file, which keeps its contents and is created if need be.
  read_write,
  /// Reads and writes a new file. Throws `file_exists` if the name is taken.
  create_new,
};

/// An open file, which is also a stream. Any number of tasks may use it at once. Operations throw
/// `std::system_error` with the operation and the path, or `usage_error` if the file is closed or
/// moved from. Cancelling one waits for what the disk has begun, which is at most 8 MiB.
class file {
 public:
  /// Readable and writable by all, as far as the umask allows.
  static constexpr auto usual_permissions = static_cast<std::filesystem::perms>(0666);

  /// `permissions`, less the umask, are those of a file that this creates. Devices and named pipes
  /// can be opened too, but a pipe only for reading unless it has a reader.
  static fallible<file> open(std::filesystem::path path, open_mode mode = open_mode::read,
                             std::filesystem::perms permissions = usual_permissions);

  /// A file that is closed.
  file() = default;
  file(file&&) noexcept = default;
  file& operator=(file&&) noexcept = default;
  ~file() = default;

  /// Fills `room` from `offset` on, and gives the count, which is less only at the end of the file.
  fallible<std::size_t> read_at(std::uint64_t offset, std::span<std::byte> room) const;

  /// Writes all the bytes from `offset` on. If it fails or is cancelled, a part may be written.
  /// Throws `usage_error` for a file that was opened to append.
  fallible<> write_at(std::uint64_t offset, std::span<const std::byte> bytes) const;
  fallible<> write_at(std::uint64_t offset, std::string_view text) const {
    return write_at(offset, detail::bytes_of(text));
  }

  /// Reads from the file's position, and gives the count: zero at the end. Cancelling it reads
  /// nothing, or gives what it has read.
  fallible<std::size_t> read_some(std::span<std::byte> room) const;

  /// Writes all the bytes at the file's position, with no other write in between. If cancelling it
  /// leaves a part written, writes throw `operation_not_permitted` until `take_interrupted_write`.
  fallible<> write_all(std::span<const std::byte> bytes) const;
  fallible<> write_all(std::string_view text) const { return write_all(detail::bytes_of(text)); }

  /// How many bytes of the last `write_all` that failed or was cancelled went out. Asking resets
  /// that to zero, and allows writes again.
  std::size_t take_interrupted_write();

  /// Does nothing: a file ends wherever its writing has stopped.
  static void shutdown_write() noexcept {}

  /// Waits until the disk has all that was written, and reports the errors that only show then.
  fallible<> sync() const;

  /// Cuts the file to `size`, or extends it with zeros.
  fallible<> truncate(std::uint64_t size) const;

  /// Describes the open file, even if it has been renamed or removed.
  fallible<file_info> stat() const;

  /// Closes the file, as destroying it does, once the operations under way have ended.
  void close() noexcept { shared_.reset(); }

  /// False if the file is closed.
  explicit operator bool() const noexcept { return shared_ != nullptr; }

  /// The path that it was opened by.
  [[nodiscard]] const std::string& name() const;
  [[nodiscard]] int native_handle() const;

 private:
  [[nodiscard]] const std::shared_ptr<detail::shared_file>& shared() const;

  std::shared_ptr<detail::shared_file> shared_;
  bool appends_ = false;
};

}  // namespace fs
}  // namespace whorl
