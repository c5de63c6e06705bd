#pragma once

// Memory for coroutine frames and other short-lived records. Each thread keeps a capped free list
// for each size; behind those, lib/core/frame_pool.cpp trades blocks in batches with shared slabs.

#include <whorl/base/spin_lock.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <new>
#include <utility>

namespace whorl::detail {

class [[gnu::visibility("default")]] frame_pool {
 public:
  static constexpr std::size_t size_classes = 96;

  /// A free block. A thread's list ends in a stopper, which has no `next` and is never handed out.
  struct block {
    block* next;
    /// How many more blocks the list takes. Kept here, it costs an allocation nothing.
    std::size_t room;
  };

  /// The block is aligned to 16 if `size` is a multiple of that, and otherwise to 8.
  [[gnu::always_inline, gnu::malloc, gnu::returns_nonnull]] static void* allocate(
      std::size_t size) {
    if (class_of(size) < size_classes) {
      block*& list = lists_[class_of(size)];
      if (list->next != nullptr) [[likely]] {
        return std::exchange(list, list->next);
      }
    }
    void* const memory = refill(size);
    if (memory == nullptr) {
      throw_bad_alloc();
    }
    return memory;
  }

  /// Any thread may free a block. `size` is what was asked for.
  [[gnu::always_inline]] static void deallocate(void* memory, std::size_t size) noexcept {
    if (class_of(size) < size_classes) {
      block*& list = lists_[class_of(size)];
      if (const block added{list, list->room - 1}; list->room != 0) [[likely]] {
        list = ::new (memory) block{added};
        return;
      }
    }
    deallocate_slowly(memory, size);
  }

  /// Returns this thread's free blocks to the slabs, so that empty slabs can go to the kernel.
  static void trim() noexcept;

 private:
  // Small blocks, of which there may be millions, are packed tightly. Larger ones, such as frames
  // that fork, fill whole cache lines: two workers' hottest frames are often neighbours. The
  // largest go up by a page at a time.
  static constexpr std::size_t granule = 8;
  static constexpr std::size_t largest_packed = 2 * cache_line;
  static constexpr std::size_t packed_classes = largest_packed / granule;
  static constexpr std::size_t page = 4096;
  static constexpr std::size_t largest_lined = largest_packed + page;
  static constexpr std::size_t first_paged_class = packed_classes + page / cache_line;

  static constexpr std::size_t class_of(std::size_t size) noexcept {
    if (size > largest_lined) {
      return first_paged_class + (size - largest_lined - 1) / page;
    }
    return size <= largest_packed ? (std::max(size, sizeof(block)) - 1) / granule
                                  : packed_classes + (size - largest_packed - 1) / cache_line;
  }
  static constexpr std::size_t size_of(std::size_t size_class) noexcept {
    if (size_class >= first_paged_class) {
      return largest_lined + (size_class + 1 - first_paged_class) * page;
    }
    return size_class < packed_classes
               ? (size_class + 1) * granule
               : largest_packed + (size_class + 1 - packed_classes) * cache_line;
  }

  static void* allocate_slowly(std::size_t size) noexcept;
  [[noreturn]] static void throw_bad_alloc();

#ifdef __clang__
  // The convention spares every coroutine's entry from saving its arguments for this rare call.
  // The tag keeps the linker from mixing it up with another compiler's copy.
  [[clang::preserve_most, gnu::noinline, gnu::abi_tag("preserving")]]
#endif
  static void* refill(std::size_t size) noexcept {
    return allocate_slowly(size);
  }
  static void deallocate_slowly(void* memory, std::size_t size) noexcept;

  /// The stopper of a list that is not in use, and that sends every call to the slow path.
  static inline constinit block closed_{};
  static inline constinit thread_local std::array<block*, size_classes> lists_ = [] {
    std::array<block*, size_classes> lists{};
    lists.fill(&closed_);
    return lists;
  }();
};

/// A base for promises whose coroutines take their frames from the pool.
struct pooled_frame {
  static constexpr std::size_t alignment = 16;

  [[gnu::always_inline, gnu::assume_aligned(alignment)]] static void* operator new(
      std::size_t size) {
    return frame_pool::allocate(padded(size));
  }
  [[gnu::always_inline]] static void operator delete(void* frame, std::size_t size) noexcept {
    frame_pool::deallocate(frame, padded(size));
  }

 private:
  static constexpr std::size_t padded(std::size_t size) noexcept {
    return (size + alignment - 1) / alignment * alignment;
  }
};

/// A base for records that `new` takes from the frame pool.
struct pooled {
  static void* operator new(std::size_t size) { return frame_pool::allocate(size); }
  static void operator delete(void* memory, std::size_t size) noexcept {
    frame_pool::deallocate(memory, size);
  }

  // A record that holds a user's over-aligned type goes to the heap.
  static void* operator new(std::size_t size, std::align_val_t alignment) {
    return ::operator new(size, alignment);
  }
  static void operator delete(void* memory, std::align_val_t alignment) noexcept {
    ::operator delete(memory, alignment);
  }
};

}  // namespace whorl::detail
