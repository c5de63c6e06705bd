#include <whorl/io/buffer.hpp>

#include <sanitizer/asan_interface.h>

#include <new>

namespace whorl::detail {
namespace {

/// A thread's free blocks. The one used last is the warmest, so they form a stack.
class block_cache {
 public:
  std::byte* take() noexcept {
    if (newest_ == nullptr) {
      return static_cast<std::byte*>(::operator new(receive_block_size, std::nothrow));
    }
    --size_;
    ASAN_UNPOISON_MEMORY_REGION(newest_, receive_block_size);
    return reinterpret_cast<std::byte*>(std::exchange(newest_, newest_->older));
  }

  void give(std::byte* block) noexcept {
    if (size_ >= capacity_) {
      ::operator delete(block);
      return;
    }
    if (newest_ == nullptr) {
      thread_local const closer at_thread_exit{this};
    }
    ++size_;
    newest_ = ::new (block) free_block{newest_};
    ASAN_POISON_MEMORY_REGION(newest_ + 1, receive_block_size - sizeof(free_block));
  }

 private:
  struct free_block {
    free_block* older;
  };

  /// The cache itself has no destructor, since other thread-locals may release blocks after it.
  struct closer {
    block_cache* cache;
    ~closer() {
      cache->capacity_ = 0;
      while (cache->newest_ != nullptr) {
        ::operator delete(cache->take());
      }
    }
  };

  free_block* newest_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 1024;
};

constinit thread_local block_cache free_blocks;

}  // namespace

receive_block take_receive_block() noexcept {
  return receive_block{free_blocks.take()};
}

void block_releaser::operator()(std::byte* block) const noexcept {
  free_blocks.give(block);
}

}  // namespace whorl::detail
