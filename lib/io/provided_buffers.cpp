#include "io/provided_buffers.hpp"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <new>
#include <utility>

namespace whorl::detail {
namespace {

constexpr std::size_t first_stock = 4;

io_uring_buf* allocate_slots(std::size_t count) {
  const auto page = static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));
  const std::size_t size = (count * sizeof(io_uring_buf) + page - 1) / page * page;
  void* const pages = std::aligned_alloc(page, size);
  if (pages == nullptr) {
    throw std::bad_alloc{};
  }
  return static_cast<io_uring_buf*>(std::memset(pages, 0, size));
}

}  // namespace

void provided_buffers::page_releaser::operator()(io_uring_buf* pages) const noexcept {
  std::free(pages);
}

std::unique_ptr<provided_buffers> provided_buffers::try_make(ring& user, std::uint32_t block_size,
                                                             unsigned limit) {
  auto made = std::make_unique<provided_buffers>(user, block_size, limit);
  io_uring_buf_reg registration{};
  registration.ring_addr = reinterpret_cast<std::uintptr_t>(made->slots_.get());
  registration.ring_entries = limit;
  registration.bgid = made->group();
  if (::io_uring_register_buf_ring(&user.native(), &registration, 0) != 0) {
    made.reset();
  }
  return made;
}

provided_buffers::provided_buffers(ring& user, std::uint32_t block_size, unsigned limit)
    : user_{&user}, block_size_{block_size}, slots_{allocate_slots(limit)}, blocks_(limit) {
  vacant_.reserve(limit);
}

provided_buffers::~provided_buffers() {
  ::io_uring_unregister_buf_ring(&user_->native(), group());
}

receive_block provided_buffers::take(std::uint16_t id) noexcept {
  vacant_.push_back(id);
  return std::move(blocks_[id]);
}

void provided_buffers::restock() noexcept {
  if (vacant_.empty() && !has_run_out_) {
    return;
  }
  if (std::exchange(has_run_out_, false)) [[unlikely]] {
    const std::size_t wanted =
        std::min(std::max(std::size_t{2} * ids_in_use_, first_stock), blocks_.size());
    while (ids_in_use_ < wanted) {
      vacant_.push_back(ids_in_use_++);
    }
  }
  for (; !vacant_.empty(); vacant_.pop_back()) {
    const std::uint16_t id = vacant_.back();
    blocks_[id] = take_receive_block(block_size_);
    if (!blocks_[id]) {
      break;
    }
    // Not liburing's helper: some kernel headers give its flexible array another offset in C++.
    io_uring_buf& slot = slots_.get()[tail_++ & (blocks_.size() - 1)];
    slot.addr = reinterpret_cast<std::uintptr_t>(blocks_[id].get());
    slot.len = block_size_;
    slot.bid = id;
  }
  // The tail lies in the first slot's spare field. Release: the kernel sees the slots below it.
  std::atomic_ref{slots_->resv}.store(tail_, std::memory_order_release);
}

}  // namespace whorl::detail
