#include "core/slab_store.hpp"

#include <whorl/core/thread_context.hpp>

#include "base/forked_child.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstdint>
#include <new>
#include <utility>

namespace whorl::detail {
namespace {

/// Slabs are aligned to their size, so a block's address leads to its slab.
constexpr std::size_t slab_size = std::size_t{2} << 20U;

/// A size that has outgrown one slab gets this much memory at a time from the kernel, which costs
/// half of what faulting on each page does. Huge pages are cheaper still on bare metal, but under a
/// hypervisor that reclaims free memory they can cost three times as much.
constexpr std::size_t populate_step = std::size_t{128} * 1024;

std::size_t offset_in_slab(const void* address) noexcept {
  return reinterpret_cast<std::uintptr_t>(address) % slab_size;
}

}  // namespace

struct alignas(cache_line) slab_store::slab : list_node {
  static slab& of(block* member) noexcept {
    return *reinterpret_cast<slab*>(reinterpret_cast<std::byte*>(member) - offset_in_slab(member));
  }

  explicit slab(arena& owner) noexcept : home{&owner} {}

  arena* home;
  block* freed = nullptr;
  std::size_t in_use = 0;
  /// Memory from here on has never been touched.
  std::size_t frontier = sizeof(slab);
  std::size_t populated = 0;
  bool full = false;
};

slab_store::slab* slab_store::arena::map_slab() noexcept {
  void* const mapped =
      ::mmap(nullptr, 2 * slab_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) {
    return nullptr;
  }
  const std::size_t lead = slab_size - offset_in_slab(mapped);
  std::byte* const start = static_cast<std::byte*>(mapped) + lead;
  ::munmap(mapped, lead);
  if (lead != slab_size) {
    ::munmap(start + slab_size, slab_size - lead);
  }
  ::madvise(start, slab_size, MADV_NOHUGEPAGE);
  ++mapped_;
  return ::new (start) slab{*this};
}

slab_store::batch slab_store::take(std::size_t block_size, std::size_t wanted) noexcept {
  if (is_forked_child) [[unlikely]] {
    void* const memory = ::operator new(block_size, std::nothrow);
    return memory != nullptr ? batch{::new (memory) block{}, 1} : batch{};
  }
  const std::size_t team = static_cast<std::size_t>(context.number) / workers_per_arena;
  return arenas_[team % arenas_.size()].take(block_size, wanted);
}

slab_store::batch slab_store::arena::take(std::size_t block_size, std::size_t wanted) noexcept {
  const std::lock_guard lock{mutex_};
  if (with_room_.empty()) {
    slab* const fresh = spare_ != nullptr ? std::exchange(spare_, nullptr) : map_slab();
    if (fresh == nullptr) {
      return {};
    }
    with_room_.push_back(*fresh);
  }
  slab& from = *with_room_.front();

  if (mapped_ > 1 && from.populated < std::min(from.frontier + wanted * block_size, slab_size)) {
    // Only a hint: if it fails, the pages are faulted in.
    ::madvise(reinterpret_cast<std::byte*>(&from) + from.populated, populate_step,
              MADV_POPULATE_WRITE);
    from.populated += populate_step;
  }

  batch taken;
  block** end = &taken.first;
  for (; taken.count < wanted; ++taken.count, end = &(*end)->next) {
    if (from.freed != nullptr) {
      *end = std::exchange(from.freed, from.freed->next);
    } else if (from.frontier + block_size <= slab_size) {
      *end = ::new (reinterpret_cast<std::byte*>(&from) + from.frontier) block{};
      from.frontier += block_size;
    } else {
      break;
    }
  }
  *end = nullptr;

  from.in_use += taken.count;
  from.full = from.freed == nullptr && from.frontier + block_size > slab_size;
  if (from.full) {
    with_room_.erase(from);
  }
  return taken;
}

slab_store::block* slab_store::give_back(block* first, std::size_t count) noexcept {
  if (is_forked_child) [[unlikely]] {
    for (; count != 0; --count) {
      first = first->next;
    }
    return first;
  }
  batch rest{first, count};
  while (rest.count != 0) {
    slab::of(rest.first).home->give_back(rest);
  }
  return rest.first;
}

void slab_store::arena::give_back(batch& rest) noexcept {
  const std::lock_guard lock{mutex_};
  for (; rest.count != 0 && slab::of(rest.first).home == this; --rest.count) {
    block* const returned = std::exchange(rest.first, rest.first->next);
    slab& to = slab::of(returned);
    returned->next = std::exchange(to.freed, returned);
    if (std::exchange(to.full, false)) {
      with_room_.push_back(to);
    }
    if (--to.in_use != 0) {
      continue;
    }
    with_room_.erase(to);
    if (spare_ == nullptr) {
      spare_ = &to;
      to.freed = nullptr;
      to.frontier = sizeof(slab);
    } else {
      ::munmap(&to, slab_size);
      --mapped_;
    }
  }
}

}  // namespace whorl::detail
