#include <whorl/io/buffer.hpp>

#include <sanitizer/asan_interface.h>

#include <array>
#include <new>

namespace whorl::detail {
namespace {

/// A thread's free blocks. The one used last is the warmest, so they form a stack. It is kept apart
/// from them, because a block that only the kernel has touched is a cache miss away.
class block_cache {
 public:
  block_cache() = default;
  block_cache(const block_cache&) = delete;
  block_cache& operator=(const block_cache&) = delete;
  ~block_cache() {
    while (std::byte* const block = take()) {
      ::operator delete(block);
    }
  }

  /// Null if there is none.
  std::byte* take() noexcept {
    if (size_ == 0) {
      return nullptr;
    }
    ASAN_UNPOISON_MEMORY_REGION(blocks_[size_ - 1], receive_block_size);
    return blocks_[--size_];
  }

  /// False if the cache is full.
  bool keep(std::byte* block) noexcept {
    if (size_ == blocks_.size()) {
      return false;
    }
    ASAN_POISON_MEMORY_REGION(block, receive_block_size);
    blocks_[size_++] = block;
    return true;
  }

 private:
  std::size_t size_ = 0;
  std::array<std::byte*, 1024> blocks_{};
};

/// Null on a thread that has never taken a block, or is exiting.
constinit thread_local block_cache* free_blocks = nullptr;

struct block_cache_owner {
  block_cache_owner() noexcept { free_blocks = new (std::nothrow) block_cache; }
  ~block_cache_owner() { delete std::exchange(free_blocks, nullptr); }
};

}  // namespace

receive_block take_receive_block() noexcept {
  if (std::byte* const cached = free_blocks != nullptr ? free_blocks->take() : nullptr) [[likely]] {
    return receive_block{cached};
  }
  thread_local const block_cache_owner owner;
  return receive_block{static_cast<std::byte*>(::operator new(receive_block_size, std::nothrow))};
}

void block_releaser::operator()(std::byte* block) const noexcept {
  if (free_blocks == nullptr || !free_blocks->keep(block)) {
    ::operator delete(block);
  }
}

}  // namespace whorl::detail
