#include <whorl/core/frame_pool.hpp>

#include "core/slab_store.hpp"

#include <algorithm>
#include <utility>

// Defined when the program, which may be built otherwise than this library, has AddressSanitizer.
extern "C" [[gnu::weak]] void __asan_init();  // NOLINT

namespace whorl::detail {
namespace {

constinit std::array<slab_store, frame_pool::size_classes> stores;

/// The sanitizer sees a use after free only if frames come from the heap.
bool pool_is_bypassed() noexcept {
  return &__asan_init != nullptr;
}

/// A thread keeps at most two batches of each size.
constexpr std::size_t batch_for(std::size_t size) noexcept {
  constexpr std::size_t batch_bytes = std::size_t{32} * 1024;
  return std::min<std::size_t>(batch_bytes / size, 128);
}

constinit thread_local bool thread_is_ending = false;

/// Arranges for the lists to be emptied when the thread ends. False once they have been.
bool may_keep_blocks() noexcept {
  struct janitor {
    ~janitor() {
      thread_is_ending = true;
      frame_pool::trim();
    }
  };
  if (thread_is_ending) {
    return false;
  }
  static thread_local const janitor at_exit;
  return true;
}

}  // namespace

void* frame_pool::allocate_slowly(std::size_t size) {
  const std::size_t size_class = class_of(size);
  if (size_class >= size_classes || pool_is_bypassed()) {
    return ::operator new(size);
  }
  const std::size_t block_size = size_of(size_class);
  if (!may_keep_blocks()) {
    return stores[size_class].take(block_size, 1).first;
  }
  const auto [first, count] = stores[size_class].take(block_size, batch_for(block_size));
  lists_[size_class] = {first->next, 2 * batch_for(block_size) - (count - 1)};
  return first;
}

void frame_pool::deallocate_slowly(void* memory, std::size_t size) noexcept {
  const std::size_t size_class = class_of(size);
  if (size_class >= size_classes || pool_is_bypassed()) {
    ::operator delete(memory);
    return;
  }
  free_list& list = lists_[size_class];
  const std::size_t batch = batch_for(size_of(size_class));
  list.first = stores[size_class].give_back(::new (memory) block{list.first}, batch + 1);
  list.room = may_keep_blocks() ? batch : 0;
}

void frame_pool::trim() noexcept {
  for (std::size_t size_class = 0; size_class < size_classes; ++size_class) {
    if (block* const first = std::exchange(lists_[size_class], {}).first; first != nullptr) {
      stores[size_class].give_back(first, static_cast<std::size_t>(-1));
    }
  }
}

}  // namespace whorl::detail
