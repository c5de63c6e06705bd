#include <whorl/core/frame_pool.hpp>

#include "base/stay_loaded.hpp"
#include "core/slab_store.hpp"

#include <algorithm>
#include <utility>

// Defined when the program, which may be built otherwise than this library, has AddressSanitizer.
extern "C" [[gnu::weak]] void __asan_init();  // NOLINT

namespace whorl::detail {
namespace {

constinit std::array<slab_store, frame_pool::size_classes> stores;

// It is here because whatever uses whorl links this file.
[[maybe_unused]] const bool is_pinned = stay_loaded();

/// The sanitizer sees a use after free only if frames come from the heap.
bool pool_is_bypassed() noexcept {
  return &__asan_init != nullptr;
}

/// How many blocks a thread takes or gives back at once.
constexpr std::size_t batch_for(std::size_t size) noexcept {
  constexpr std::size_t batch_bytes = std::size_t{32} * 1024;
  return std::clamp<std::size_t>(batch_bytes / size, 4, 128);
}

/// The most that a thread keeps: enough that a recursion some hundreds deep stays off the store.
constexpr std::size_t most_kept(std::size_t size) noexcept {
  constexpr std::size_t kept_bytes = std::size_t{256} * 1024;
  return std::clamp<std::size_t>(kept_bytes / size, 8, 1024);
}

constinit thread_local std::array<frame_pool::block, frame_pool::size_classes> stoppers{};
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

void* frame_pool::allocate_slowly(std::size_t size) noexcept {
  const std::size_t size_class = class_of(size);
  if (size_class >= size_classes || pool_is_bypassed()) {
    return ::operator new(size, std::nothrow);
  }
  const std::size_t block_size = size_of(size_class);
  const std::size_t wanted = may_keep_blocks() ? batch_for(block_size) : 1;
  const auto [first, count] = stores[size_class].take(block_size, wanted);
  if (count > 1) {
    stoppers[size_class].room = most_kept(block_size);
    block* last = first;
    for (std::size_t room = most_kept(block_size) - (count - 1); last->next != nullptr; ++room) {
      last = last->next;
      last->room = room;
    }
    last->next = &stoppers[size_class];
    lists_[size_class] = first->next;
  }
  return first;
}

void frame_pool::throw_bad_alloc() {
  throw std::bad_alloc{};
}

void frame_pool::deallocate_slowly(void* memory, std::size_t size) noexcept {
  const std::size_t size_class = class_of(size);
  if (size_class >= size_classes || pool_is_bypassed()) {
    ::operator delete(memory);
    return;
  }
  block*& list = lists_[size_class];
  const std::size_t batch = batch_for(size_of(size_class));
  const std::size_t surplus = list == &closed_ ? 1 : batch + 1;
  list = stores[size_class].give_back(::new (memory) block{list, 0}, surplus);
  if (list == &closed_ && may_keep_blocks()) {
    list = &stoppers[size_class];
    list->room = most_kept(size_of(size_class));
  }
}

void frame_pool::trim() noexcept {
  for (std::size_t size_class = 0; size_class < size_classes; ++size_class) {
    if (block* const first = std::exchange(lists_[size_class], &closed_); first->next != nullptr) {
      stores[size_class].give_back(first, stoppers[size_class].room - first->room);
    }
  }
}

}  // namespace whorl::detail
