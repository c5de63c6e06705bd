#pragma once

#include <whorl/io/bytes.hpp>
#include <whorl/io/transfer.hpp>
#include <whorl/net/endpoint.hpp>

#include <sys/socket.h>
#include <sys/uio.h>

#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace whorl {
namespace net {

/// A datagram that has been received, or is to be sent. It borrows its bytes.
struct datagram {
  /// The payload.
  std::span<const std::byte> bytes;
  /// Where it came from, or is to go.
  endpoint peer;
  /// It was longer than the room for it, and the rest is lost.
  bool is_truncated = false;

  /// The same bytes.
  [[nodiscard]] std::string_view text() const noexcept { return detail::text_of(bytes); }
};

}  // namespace net

namespace detail {

/// The most datagrams in one system call.
inline constexpr std::size_t longest_batch = 32;

class receive_datagram_operation final : public io_operation<net::datagram> {
 public:
  receive_datagram_operation(open_file& socket, std::span<std::byte> room) noexcept
      : io_operation{&socket, {.action = verb::read_message}}, room_{room.data(), room.size()} {}

 private:
  bool prepare() noexcept override;
  outcome<net::datagram> finish() override;

  iovec room_;
  msghdr message_{};
  net::endpoint sender_;
};

class send_datagram_operation final : public io_operation<void> {
 public:
  send_datagram_operation(open_file& socket, std::span<const std::byte> bytes,
                          const std::optional<net::endpoint>& receiver) noexcept;

 private:
  bool prepare() noexcept override;
  [[nodiscard]] std::string subject() const override;
  outcome<> finish() override { return conclude_without_count(); }

  iovec bytes_;
  msghdr message_{};
  std::optional<net::endpoint> receiver_;
};

/// What the kernel needs for a batch. Only the entries in use are ever written.
struct batch_headers {
  batch_headers() noexcept {}                                // NOLINT(*-use-equals-default)
  batch_headers(batch_headers&& /*unused yet*/) noexcept {}  // NOLINT(*-member-init)

  std::array<mmsghdr, longest_batch> messages;
  std::array<iovec, longest_batch> pieces;
};

class receive_batch_operation final : public io_operation<std::span<net::datagram>> {
 public:
  receive_batch_operation(open_file& socket, std::span<net::datagram> batch,
                          std::span<std::byte> room) noexcept
      : io_operation{&socket, {.action = verb::read_batch}}, batch_{batch}, room_{room} {}

 private:
  bool prepare() noexcept override;
  outcome<std::span<net::datagram>> finish() override;

  std::span<net::datagram> batch_;
  std::span<std::byte> room_;
  batch_headers headers_;
};

class send_batch_operation final : public io_operation<std::size_t> {
 public:
  send_batch_operation(open_file& socket, std::span<const net::datagram> batch) noexcept
      : io_operation{&socket, {.action = verb::write_batch}}, batch_{batch} {}

 private:
  bool prepare() noexcept override;
  [[nodiscard]] std::string subject() const override { return batch_.front().peer.to_string(); }
  outcome<std::size_t> finish() override { return conclude(); }

  std::span<const net::datagram> batch_;
  batch_headers headers_;
};

}  // namespace detail
}  // namespace whorl
