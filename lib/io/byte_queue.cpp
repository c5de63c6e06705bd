#include <whorl/io/byte_queue.hpp>

#include <algorithm>

namespace whorl::detail {

std::size_t byte_queue::take(std::span<std::byte> into) noexcept {
  const std::size_t count = std::min(size(), into.size());
  std::copy_n(bytes().data(), count, into.data());
  consume(count);
  return count;
}

void byte_queue::append(std::span<const std::byte> more) {
  std::copy_n(more.data(), more.size(), make_room(more.size()).data());
  end_ += more.size();
}

std::span<std::byte> byte_queue::read_space(std::size_t most) {
  if (std::exchange(read_filled_space_, false)) {
    read_size_ *= 2;
  }
  read_size_ = std::min(read_size_, most);
  return make_room(read_size_);
}

std::span<std::byte> byte_queue::make_room(std::size_t wanted) {
  const std::size_t kept = size();
  if (kept == 0) {
    begin_ = end_ = 0;
  }
  if (capacity_ - end_ < wanted) {
    // Sliding is paid for by the bytes consumed since the last move; growing, by the doubling.
    if (begin_ >= kept && capacity_ - kept >= wanted) {
      std::copy_n(bytes().data(), kept, memory_.get());
    } else {
      const std::size_t capacity = 2 * kept + wanted;
      // NOLINTNEXTLINE(*-avoid-c-arrays)
      auto grown = std::make_unique_for_overwrite<std::byte[]>(capacity);
      std::copy_n(bytes().data(), kept, grown.get());
      memory_ = std::move(grown);
      capacity_ = capacity;
    }
    begin_ = 0;
    end_ = kept;
  }
  return {memory_.get() + end_, wanted};
}

void byte_queue::swap(byte_queue& other) noexcept {
  std::swap(memory_, other.memory_);
  std::swap(capacity_, other.capacity_);
  std::swap(begin_, other.begin_);
  std::swap(end_, other.end_);
  std::swap(read_size_, other.read_size_);
  std::swap(read_filled_space_, other.read_filled_space_);
}

}  // namespace whorl::detail
