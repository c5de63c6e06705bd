#pragma once

#include <whorl/base/intrusive_list.hpp>
#include <whorl/base/spin_lock.hpp>
#include <whorl/core/frame_pool.hpp>

#include <array>
#include <cstddef>
#include <mutex>

namespace whorl::detail {

/// The blocks of one size, for all threads. They are cut from slabs that come straight from the
/// kernel, with no header for each block, and a slab goes back once all its blocks have.
/// Every few workers have an arena of their own, so that no lock is in more demand on a larger
/// machine. A block goes back to the arena that it came from.
///
/// In a forked child the mutex may be held for ever, so blocks come from the heap and none goes
/// back.
class slab_store {
 public:
  using block = frame_pool::block;

  struct batch {
    block* first = nullptr;
    std::size_t count = 0;
  };

  /// Between one and `wanted` blocks, or none if there is no memory.
  batch take(std::size_t block_size, std::size_t wanted) noexcept;

  /// Takes back `count` blocks from the front of a list, and gives the rest of the list.
  block* give_back(block* first, std::size_t count) noexcept;

 private:
  struct slab;

  class alignas(cache_line) arena {
   public:
    batch take(std::size_t block_size, std::size_t wanted) noexcept;

    /// Takes back the blocks at the front of `rest` that are this arena's, and leaves the others.
    void give_back(batch& rest) noexcept;

   private:
    slab* map_slab() noexcept;

    std::mutex mutex_;
    intrusive_list<slab> with_room_;
    std::size_t mapped_ = 0;
    /// One empty slab is kept, so that a load that hovers at a boundary makes no system calls.
    slab* spare_ = nullptr;
  };

  static constexpr std::size_t workers_per_arena = 4;

  std::array<arena, 32> arenas_;
};

}  // namespace whorl::detail
