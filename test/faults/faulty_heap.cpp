// Every form of operator new and delete, since a sanitizer would supply those that are left out.

#include "faults/fault.hpp"

#include <algorithm>
#include <cstdlib>
#include <new>

namespace whorl::test {
namespace {

constexpr std::size_t large_block = 4096;
constexpr std::align_val_t usual_alignment{__STDCPP_DEFAULT_NEW_ALIGNMENT__};

constinit std::atomic<std::ptrdiff_t> heap_blocks{0};

void* try_allocate(std::size_t size, std::align_val_t alignment = usual_alignment) noexcept {
  void* block = nullptr;
  if (strike(calls::allocating) != nullptr ||
      (size >= large_block && strike(calls::allocating_much) != nullptr) ||
      ::posix_memalign(&block, static_cast<std::size_t>(std::max(alignment, usual_alignment)),
                       size) != 0) {
    return nullptr;
  }
  heap_blocks.fetch_add(1, std::memory_order_relaxed);
  return block;
}

void* allocate(std::size_t size, std::align_val_t alignment = usual_alignment) {
  void* const block = try_allocate(size, alignment);
  if (block == nullptr) {
    throw std::bad_alloc{};
  }
  return block;
}

void deallocate(void* block) noexcept {
  heap_blocks.fetch_sub(static_cast<int>(block != nullptr), std::memory_order_relaxed);
  std::free(block);
}

}  // namespace

std::ptrdiff_t live_blocks() noexcept {
  return heap_blocks.load(std::memory_order_relaxed);
}

}  // namespace whorl::test

// clang-format off
#define WHORL_REPLACE(new_, delete_)                                                               \
  void* operator new_(std::size_t size) { return whorl::test::allocate(size); }                    \
  void* operator new_(std::size_t size, std::align_val_t to) {                                     \
    return whorl::test::allocate(size, to);                                                        \
  }                                                                                                \
  void* operator new_(std::size_t size, const std::nothrow_t&) noexcept {                          \
    return whorl::test::try_allocate(size);                                                        \
  }                                                                                                \
  void* operator new_(std::size_t size, std::align_val_t to, const std::nothrow_t&) noexcept {     \
    return whorl::test::try_allocate(size, to);                                                    \
  }                                                                                                \
  void operator delete_(void* block) noexcept { whorl::test::deallocate(block); }                  \
  void operator delete_(void* block, std::size_t) noexcept { operator delete_(block); }            \
  void operator delete_(void* block, std::align_val_t) noexcept { operator delete_(block); }       \
  void operator delete_(void* block, const std::nothrow_t&) noexcept { operator delete_(block); }  \
  void operator delete_(void* block, std::size_t, std::align_val_t) noexcept {                     \
    operator delete_(block);                                                                       \
  }
// clang-format on

WHORL_REPLACE(new, delete)
WHORL_REPLACE(new[], delete[])
