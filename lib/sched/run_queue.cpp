#include "sched/run_queue.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <memory>
#include <mutex>
#include <new>

namespace whorl::detail {
namespace {

/// The heap would keep them, once it has seen a few blocks of that size.
void give_pages_back(std::span<std::byte> unwanted) noexcept {
  const auto page = static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));
  void* start = unwanted.data();
  std::size_t length = unwanted.size();
  if (std::align(page, page, start, length) != nullptr) {
    ::madvise(start, length / page * page, MADV_DONTNEED);
  }
}

}  // namespace

std::span<job*> run_queue::steal(std::span<job*> loot) noexcept {
  const std::lock_guard lock{resize_};
  for (std::size_t head = taken();;) {
    const std::size_t first = head;
    const std::size_t count = std::min(loot.size(), tail_.load(std::memory_order_acquire) - first);
    if (count == 0) {
      return {};
    }
    for (std::size_t i = 0; i < count; ++i) {
      loot[i] = slot(first + i).load(std::memory_order_relaxed);
    }
    // A slot that the head has not passed has not been written again. A thief that began anew each
    // time that the head moved would never catch up with an owner of short tasks.
    while (head < first + count) {
      if (head_.compare_exchange_strong(head, first + count)) {
        return loot.first(count).subspan(head - first);
      }
    }
  }
}

void run_queue::list(std::vector<job*>& jobs) {
  const std::lock_guard lock{resize_};
  const std::size_t head = taken();
  const std::size_t tail = tail_.load(std::memory_order_acquire);
  for (std::size_t i = head; i != tail; ++i) {
    // A slot that the head has passed may hold a newer job, which the tail has yet to publish.
    if (job* const queued = slot(i).load(std::memory_order_acquire); taken() <= i) {
      jobs.push_back(queued);
    }
  }
}

void run_queue::shrink() noexcept {
  if (capacity() > default_capacity && size() == 0) {
    resize(default_capacity);
  }
}

bool run_queue::resize(std::size_t wanted) noexcept {
  std::vector<std::atomic<job*>> other;
  try {
    other = std::vector<std::atomic<job*>>(wanted);
  } catch (const std::bad_alloc&) {
    return false;
  }
  std::unique_lock lock{resize_};
  for (std::size_t i = taken(); i != tail_.load(std::memory_order_relaxed); ++i) {
    other[i & (wanted - 1)].store(slot(i).load(std::memory_order_relaxed),
                                  std::memory_order_relaxed);
  }
  slots_.swap(other);
  mask_ = wanted - 1;
  lock.unlock();
  if (other.size() > large_capacity) {
    give_pages_back(std::as_writable_bytes(std::span{other}));
  }
  return true;
}

}  // namespace whorl::detail
