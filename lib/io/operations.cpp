#include <whorl/io/operations.hpp>

#include <cerrno>

namespace whorl::detail {

outcome<io::buffer> receive_buffer_operation::finish() {
  outcome<std::size_t> count = conclude();
  if (!count) {
    return count.take_error();
  }
  return io::buffer{receive_block{static_cast<std::byte*>(data), block_releaser{length}}, *count};
}

bool write_operation::prepare() noexcept {
  data = const_cast<std::byte*>(rest_.data());  // NOLINT(*-const-cast): it is only read.
  length = clamp_length(rest_.size());
  return length != 0;
}

bool write_operation::go_on() noexcept {
  if (result == 0) [[unlikely]] {
    result = -EIO;  // A device that takes nothing would be asked for ever.
    return false;
  }
  rest_ = rest_.subspan(result);
  if (offset != current_position) {
    offset += result;
  }
  return prepare();
}

template <class Byte>
msghdr* io_vector::load(std::span<const std::span<Byte>> pieces, std::size_t skip) noexcept {
  std::size_t count = 0;
  for (; !pieces.empty() && count < window_.size(); pieces = pieces.subspan(1), skip = 0) {
    if (const std::span<Byte> piece = pieces.front().subspan(skip); !piece.empty()) {
      window_[count++] = iovec_of(piece);
    }
  }
  message_.msg_iov = window_.data();
  message_.msg_iovlen = count;
  return count != 0 ? &message_ : nullptr;
}

bool scatter_operation::prepare() noexcept {
  data = vector_.load(rooms_, 0);
  return data != nullptr;
}

bool gather_operation::prepare() noexcept {
  data = vector_.load(rest_, skip_);
  return data != nullptr;
}

bool gather_operation::go_on() noexcept {
  if (result == 0) [[unlikely]] {
    result = -EIO;
    return false;
  }
  for (skip_ += result; !rest_.empty() && skip_ >= rest_.front().size(); rest_ = rest_.subspan(1)) {
    skip_ -= rest_.front().size();
  }
  return prepare();
}

}  // namespace whorl::detail
