#include <whorl/net/datagram.hpp>

#include <algorithm>

namespace whorl::detail {
namespace {

msghdr message_of(iovec& piece, const sockaddr* address, socklen_t size) noexcept {
  msghdr made{};
  made.msg_name = const_cast<sockaddr*>(address);  // NOLINT(*-const-cast): for both ways.
  made.msg_namelen = size;
  made.msg_iov = &piece;
  made.msg_iovlen = 1;
  return made;
}

net::datagram arrival_in(const msghdr& message, std::size_t size,
                         const net::endpoint& sender) noexcept {
  return {.bytes = {static_cast<const std::byte*>(message.msg_iov->iov_base), size},
          .peer = sender,
          .is_truncated = (message.msg_flags & MSG_TRUNC) != 0};
}

}  // namespace

bool receive_datagram_operation::prepare() noexcept {
  message_ = message_of(room_, sender_.native(), net::endpoint::native_capacity);
  data = &message_;
  return true;
}

outcome<net::datagram> receive_datagram_operation::finish() {
  outcome<std::size_t> size = conclude();
  if (!size) {
    return size.take_error();
  }
  return arrival_in(message_, *size, sender_);
}

send_datagram_operation::send_datagram_operation(
    open_file& socket, std::span<const std::byte> bytes,
    const std::optional<net::endpoint>& receiver) noexcept
    : io_operation{&socket, {.action = verb::write_message}},
      bytes_{iovec_of(bytes)},
      receiver_{receiver} {}

bool send_datagram_operation::prepare() noexcept {
  message_ = receiver_ ? message_of(bytes_, receiver_->native(), receiver_->native_size())
                       : message_of(bytes_, nullptr, 0);
  data = &message_;
  return true;
}

std::string send_datagram_operation::subject() const {
  return receiver_ ? receiver_->to_string() : transfer::subject();
}

bool receive_batch_operation::prepare() noexcept {
  length = static_cast<std::uint32_t>(std::min(batch_.size(), longest_batch));
  for (std::size_t i = 0; i < length; ++i) {
    const std::size_t share = room_.size() / batch_.size();
    headers_.pieces[i] = iovec_of(room_.subspan(i * share, share));
    headers_.messages[i] = {
        message_of(headers_.pieces[i], batch_[i].peer.native(), net::endpoint::native_capacity), 0};
  }
  data = headers_.messages.data();
  return length != 0;
}

outcome<std::span<net::datagram>> receive_batch_operation::finish() {
  outcome<std::size_t> count = conclude();
  if (!count) {
    return count.take_error();
  }
  for (std::size_t i = 0; i < *count; ++i) {
    const mmsghdr& arrived = headers_.messages[i];
    batch_[i] = arrival_in(arrived.msg_hdr, arrived.msg_len, batch_[i].peer);
  }
  return batch_.first(*count);
}

bool send_batch_operation::prepare() noexcept {
  length = static_cast<std::uint32_t>(std::min(batch_.size(), longest_batch));
  for (std::size_t i = 0; i < length; ++i) {
    const net::endpoint& receiver = batch_[i].peer;
    headers_.pieces[i] = iovec_of(batch_[i].bytes);
    headers_.messages[i] = {
        message_of(headers_.pieces[i], receiver.native(), receiver.native_size()), 0};
  }
  data = headers_.messages.data();
  return length != 0;
}

}  // namespace whorl::detail
