#pragma once

// The blocks that the kernel picks from when bytes arrive, so that a connection that is merely
// waiting holds none. A block that has been filled leaves for good, and a fresh one takes its
// place: whoever keeps it, such as a task whose peer never reads, deprives nobody.
//
// The stock is laid in for the first receive. It starts small, and doubles whenever a burst uses it
// up between two looks. Past its limit, the rest of a burst is read by plain system calls.

#include <whorl/io/buffer.hpp>

#include "io/ring.hpp"

#include <cstdint>
#include <memory>
#include <vector>

namespace whorl::detail {

class provided_buffers {
 public:
  /// Null if the kernel has no buffer rings, which came with Linux 5.19. `limit` is a power of two.
  static std::unique_ptr<provided_buffers> try_make(ring& user, std::uint32_t block_size,
                                                    unsigned limit);

  provided_buffers(ring& user, std::uint32_t block_size, unsigned limit);
  provided_buffers(const provided_buffers&) = delete;
  provided_buffers& operator=(const provided_buffers&) = delete;
  ~provided_buffers();

  /// How a ring entry asks for blocks of this size.
  [[nodiscard]] std::uint16_t group() const noexcept {
    return block_size_ == small_block_size ? 0 : 1;
  }

  /// The block that a completion names.
  receive_block take(std::uint16_t id) noexcept;

  /// Notes that a receive will ask for a block.
  void expect_demand() noexcept { has_run_out_ |= ids_in_use_ == 0; }

  /// Notes that a receive has found no block.
  void ran_out() noexcept { has_run_out_ = true; }

  /// Makes up for the blocks that have been taken.
  void restock() noexcept;

 private:
  struct page_releaser {
    void operator()(io_uring_buf* pages) const noexcept;
  };

  ring* user_;
  std::uint32_t block_size_;
  /// Shared with the kernel.
  std::unique_ptr<io_uring_buf, page_releaser> slots_;
  /// By id.
  std::vector<receive_block> blocks_;
  /// The ids in use that have no block. It never allocates.
  std::vector<std::uint16_t> vacant_;
  std::uint16_t ids_in_use_ = 0;
  std::uint16_t tail_ = 0;
  bool has_run_out_ = false;
};

}  // namespace whorl::detail
