#pragma once

// What the members of `io::descriptor` give. None of them has a coroutine frame.

#include <whorl/io/buffer.hpp>
#include <whorl/io/bytes.hpp>
#include <whorl/io/transfer.hpp>

#include <sys/socket.h>
#include <sys/uio.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

namespace whorl::detail {

class read_operation final : public io_operation<std::size_t> {
 public:
  read_operation(open_file& file, std::span<std::byte> room, std::uint64_t from) noexcept
      : io_operation{&file,
                     {.data = room.data(), .offset = from, .length = clamp_length(room.size())}} {}

 private:
  bool prepare() noexcept override { return length != 0; }
  outcome<std::size_t> finish() override { return conclude(); }
};

class receive_buffer_operation final : public io_operation<io::buffer> {
 public:
  explicit receive_buffer_operation(open_file& file) noexcept
      : io_operation{&file, {.action = verb::receive}} {}

 private:
  outcome<io::buffer> finish() override;
};

/// An operation that gives no value.
class void_io_operation : public io_operation<void> {
 public:
  void_io_operation(open_file* file, const io_call& call) noexcept : io_operation{file, call} {}

 private:
  outcome<> finish() final { return conclude_without_count(); }
};

class write_operation final : public void_io_operation {
 public:
  write_operation(open_file& file, std::span<const std::byte> bytes, std::uint64_t to) noexcept
      : void_io_operation{&file, {.offset = to, .action = verb::write}}, rest_{bytes} {}

 private:
  bool prepare() noexcept override;
  bool go_on() noexcept override;

  std::span<const std::byte> rest_;
};

/// As many pieces of a vectored operation as go into one request.
class io_vector {
 public:
  /// Leaves out empty pieces, and the first `skip` bytes of the first. Null if nothing is left.
  template <class Byte>
  msghdr* load(std::span<const std::span<Byte>> pieces, std::size_t skip) noexcept;

 private:
  msghdr message_{};
  std::array<iovec, 32> window_{};
};

class scatter_operation final : public io_operation<std::size_t> {
 public:
  scatter_operation(open_file& file, std::span<const std::span<std::byte>> rooms) noexcept
      : io_operation{&file, {.action = verb::read_message}}, rooms_{rooms} {}

 private:
  bool prepare() noexcept override;
  outcome<std::size_t> finish() override { return conclude(); }

  std::span<const std::span<std::byte>> rooms_;
  io_vector vector_;
};

class gather_operation final : public void_io_operation {
 public:
  gather_operation(open_file& file, std::span<const std::span<const std::byte>> pieces) noexcept
      : void_io_operation{&file, {.action = verb::write_message}}, rest_{pieces} {}

 private:
  bool prepare() noexcept override;
  bool go_on() noexcept override;

  std::span<const std::span<const std::byte>> rest_;
  /// How much of the first of them has gone.
  std::size_t skip_ = 0;
  io_vector vector_;
};

}  // namespace whorl::detail
