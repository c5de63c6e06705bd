#pragma once

#include <whorl/io/bytes.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <utility>

namespace whorl {
namespace detail {

/// A stream receives into small blocks, and into large ones while it has more to give than that.
inline constexpr std::uint32_t small_block_size = 16 * 1024;
inline constexpr std::uint32_t large_block_size = 64 * 1024;

struct block_releaser {
  void operator()(std::byte* block) const noexcept;

  std::uint32_t size = 0;
};

/// Memory to receive into, from a capped pool that each thread keeps in front of the heap.
using receive_block = std::unique_ptr<std::byte, block_releaser>;

/// `size` is one of the two above. Null if there is no memory.
receive_block take_receive_block(std::uint32_t size) noexcept;

class receive_buffer_operation;

}  // namespace detail

namespace io {

/// Bytes that `receive` gave: at most 64 KiB. It owns them, may outlive its stream and runtime, and
/// may be destroyed on any thread. Keeping it takes nothing away from other connections.
class buffer {
 public:
  /// An empty buffer, which stands for the end of a stream.
  buffer() = default;

  /// False if the buffer is empty.
  explicit operator bool() const noexcept { return size() != 0; }

  /// What was received. The views last as long as the buffer, even if that is moved.
  [[nodiscard]] std::size_t size() const noexcept { return block_ ? size_ : 0; }
  [[nodiscard]] std::span<std::byte> bytes() noexcept { return {block_.get(), size()}; }
  [[nodiscard]] std::span<const std::byte> bytes() const noexcept { return {block_.get(), size()}; }
  [[nodiscard]] std::string_view text() const noexcept { return detail::text_of(bytes()); }

 private:
  friend class detail::receive_buffer_operation;

  buffer(detail::receive_block block, std::size_t size) noexcept
      : block_{std::move(block)}, size_{size} {}

  detail::receive_block block_;
  std::size_t size_ = 0;
};

}  // namespace io
}  // namespace whorl
