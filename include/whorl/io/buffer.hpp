#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>
#include <utility>

namespace whorl {
namespace detail {

struct block_releaser {
  void operator()(std::byte* block) const noexcept;
};

/// Memory to receive into, from a capped pool that each thread keeps in front of the heap.
using receive_block = std::unique_ptr<std::byte, block_releaser>;
inline constexpr std::size_t receive_block_size = std::size_t{16} * 1024;

/// Null if there is no memory.
receive_block take_receive_block() noexcept;

}  // namespace detail

namespace io {

/// Bytes that `receive` gave: at most 16 KiB. It owns them, may outlive its stream and runtime, and
/// may be destroyed on any thread. Keeping it takes nothing away from other connections.
class buffer {
 public:
  /// An empty buffer, which stands for the end of a stream.
  buffer() = default;
  buffer(detail::receive_block block, std::size_t size) noexcept
      : block_{std::move(block)}, size_{size} {}

  /// False if the buffer is empty.
  explicit operator bool() const noexcept { return size() != 0; }

  [[nodiscard]] std::size_t size() const noexcept { return block_ ? size_ : 0; }
  [[nodiscard]] std::span<std::byte> bytes() noexcept { return {block_.get(), size()}; }
  [[nodiscard]] std::span<const std::byte> bytes() const noexcept { return {block_.get(), size()}; }
  [[nodiscard]] std::string_view text() const noexcept {
    return {reinterpret_cast<const char*>(block_.get()), size()};
  }

 private:
  detail::receive_block block_;
  std::size_t size_ = 0;
};

}  // namespace io
}  // namespace whorl
