#include <whorl/core/frame_pool.hpp>

#include "support/catch.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <random>
#include <set>
#include <span>
#include <thread>
#include <vector>

namespace whorl::detail {
namespace {

TEST_CASE("blocks of every size are aligned and do not overlap") {
  std::minstd_rand random{1};
  std::vector<std::span<unsigned char>> held;
  int faults = 0;
  for (int step = 0; step < 20'000 || !held.empty(); ++step) {
    if (step < 20'000 && (held.empty() || random() % 5 < 3)) {
      const std::size_t size = 1 + random() % (step % 32 == 0  ? 80'000
                                               : step % 2 == 0 ? 200
                                                               : 5'000);
      void* const block = frame_pool::allocate(size);
      std::memset(block, static_cast<int>(size % 251), size);
      held.emplace_back(static_cast<unsigned char*>(block), size);
      const auto address = reinterpret_cast<std::uintptr_t>(block);
      faults += static_cast<int>(address % (size % 16 == 0 ? 16 : 8) != 0);
    } else {
      std::swap(held[random() % held.size()], held.back());
      const std::span block = held.back();
      faults +=
          static_cast<int>(std::ranges::count(block, block.size() % 251) != std::ssize(block));
      frame_pool::deallocate(block.data(), block.size());
      held.pop_back();
    }
  }
  CHECK(faults == 0);
}

#ifndef __SANITIZE_ADDRESS__
TEST_CASE("blocks that another thread frees go back to the kernel while that thread lives") {
  constexpr std::size_t size = 1'000;
  constexpr std::size_t page = 4'096;
  std::vector<void*> blocks(40'000);
  std::ranges::generate(blocks, [] { return frame_pool::allocate(size); });
  std::ptrdiff_t still_mapped = 0;
  std::jthread{[&] {
    for (void* const block : blocks) {
      frame_pool::deallocate(block, size);
    }
    still_mapped = std::ranges::count_if(blocks, [](void* block) {
      const std::size_t offset = reinterpret_cast<std::uintptr_t>(block) % page;
      unsigned char resident = 0;
      return ::mincore(static_cast<std::byte*>(block) - offset, page, &resident) == 0;
    });
  }}.join();
  // One spare slab, and those that the two threads' own lists are cut from.
  CHECK(still_mapped < std::ssize(blocks) / 5);
}

TEST_CASE("a thread that ends leaves its free blocks to the next") {
  constexpr std::size_t size = 3'000;
  std::set<void*> seen;
  for (int i = 0; i < 100; ++i) {
    std::jthread{[&] {
      void* const block = frame_pool::allocate(size);
      seen.insert(block);
      frame_pool::deallocate(block, size);
    }}.join();
  }
  CHECK(seen.size() < 50);
}
#endif

}  // namespace
}  // namespace whorl::detail
