#pragma once

#include <whorl/io/bytes.hpp>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <string_view>
#include <utility>

namespace whorl::detail {

/// Contiguous bytes that come in at the back and leave at the front. It starts with no memory, and
/// its growth and compaction take amortised constant time for each byte.
class byte_queue {
 public:
  byte_queue() = default;
  byte_queue(byte_queue&& other) noexcept { swap(other); }
  byte_queue& operator=(byte_queue other) noexcept {
    swap(other);
    return *this;
  }
  ~byte_queue() = default;

  [[nodiscard]] std::size_t size() const noexcept { return end_ - begin_; }
  [[nodiscard]] bool empty() const noexcept { return begin_ == end_; }

  /// Valid until bytes are next added, even once they have been consumed.
  [[nodiscard]] std::span<const std::byte> bytes() const noexcept {
    return {memory_.get() + begin_, size()};
  }
  [[nodiscard]] std::string_view text() const noexcept { return text_of(bytes()); }

  void consume(std::size_t count) noexcept { begin_ += count; }

  /// Consumes as much as fits in `into`, and gives the count.
  std::size_t take(std::span<std::byte> into) noexcept;

  void append(std::span<const std::byte> more);

  /// As `append`, but does nothing and gives false if that would move or allocate.
  bool try_append(std::span<const std::byte> more) noexcept {
    if (more.size() > capacity_ - end_) {
      return false;
    }
    std::copy_n(more.data(), more.size(), memory_.get() + end_);
    end_ += more.size();
    return true;
  }

  /// Room for a read from a stream. It is small at first, and doubles up to `most` for as long as
  /// reads fill it, so that a quiet stream holds little memory and a busy one makes few calls.
  std::span<std::byte> read_space(std::size_t most);

  /// Adds the first `count` bytes of the room that `read_space` gave.
  void commit(std::size_t count) noexcept {
    end_ += count;
    read_filled_space_ = count >= read_size_;
  }

  void swap(byte_queue& other) noexcept;

 private:
  static constexpr std::size_t first_read_size = 2048;

  std::span<std::byte> make_room(std::size_t wanted);

  std::unique_ptr<std::byte[]> memory_;  // NOLINT(*-avoid-c-arrays): a vector would zero it.
  std::size_t capacity_ = 0;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  std::size_t read_size_ = first_read_size;
  bool read_filled_space_ = false;
};

}  // namespace whorl::detail
