#include <whorl/io/buffer.hpp>

#include <sanitizer/asan_interface.h>

#include <array>
#include <new>

namespace whorl::detail {
namespace {

/// For each size, on each thread.
constexpr std::size_t cached_bytes = std::size_t{2} << 20U;

/// A thread's free blocks of one size. The one used last is the warmest, so they form a stack. It
/// is kept apart from them, because a block that only the kernel has touched is a cache miss away.
class block_stack {
 public:
  explicit block_stack(std::size_t block_size) noexcept : block_size_{block_size} {}
  block_stack(const block_stack&) = delete;
  block_stack& operator=(const block_stack&) = delete;
  ~block_stack() {
    while (std::byte* const block = take()) {
      ::operator delete(block);
    }
  }

  /// Null if there is none.
  std::byte* take() noexcept {
    if (count_ == 0) {
      return nullptr;
    }
    ASAN_UNPOISON_MEMORY_REGION(blocks_[count_ - 1], block_size_);
    return blocks_[--count_];
  }

  /// False if the stack is full.
  bool keep(std::byte* block) noexcept {
    if (count_ * block_size_ == cached_bytes) {
      return false;
    }
    ASAN_POISON_MEMORY_REGION(block, block_size_);
    blocks_[count_++] = block;
    return true;
  }

 private:
  std::size_t block_size_;
  std::size_t count_ = 0;
  std::array<std::byte*, cached_bytes / small_block_size> blocks_{};
};

struct block_cache {
  block_stack& of_size(std::uint32_t size) noexcept {
    return size == small_block_size ? small : large;
  }

  block_stack small{small_block_size};
  block_stack large{large_block_size};
};

/// Null on a thread that has never taken a block, or is exiting.
constinit thread_local block_cache* free_blocks = nullptr;

struct block_cache_owner {
  block_cache_owner() noexcept { free_blocks = new (std::nothrow) block_cache; }
  ~block_cache_owner() { delete std::exchange(free_blocks, nullptr); }
};

}  // namespace

receive_block take_receive_block(std::uint32_t size) noexcept {
  std::byte* block = free_blocks != nullptr ? free_blocks->of_size(size).take() : nullptr;
  if (block == nullptr) [[unlikely]] {
    thread_local const block_cache_owner owner;
    block = static_cast<std::byte*>(::operator new(size, std::nothrow));
  }
  return {block, block_releaser{size}};
}

void block_releaser::operator()(std::byte* block) const noexcept {
  if (free_blocks == nullptr || !free_blocks->of_size(size).keep(block)) {
    ::operator delete(block);
  }
}

}  // namespace whorl::detail
