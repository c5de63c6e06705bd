#include "net/ebb_watch.hpp"

#include <whorl/core/fallible.hpp>
#include <whorl/sched/blocking.hpp>
#include <whorl/time/sleep.hpp>

#include <malloc.h>

#include <chrono>
#include <tuple>

namespace whorl::detail {
namespace {

/// Fewer connections leave too little behind to be worth a walk through the heap.
constexpr std::size_t smallest_flood = 128;

/// For the rest of a burst to end, and so that a load that swings costs one trim a second at most.
constexpr std::chrono::seconds time_to_settle{1};

}  // namespace

std::unique_ptr<ebb_watch, ebb_leaver> ebb_watch::enter() noexcept {
  const std::size_t open = open_.fetch_add(1, std::memory_order_relaxed) + 1;
  if (open > peak_.load(std::memory_order_relaxed)) {
    peak_.store(open, std::memory_order_relaxed);
  }
  return std::unique_ptr<ebb_watch, ebb_leaver>{this};
}

void ebb_leaver::operator()(ebb_watch* watch) const noexcept {
  const std::size_t open = watch->open_.fetch_sub(1, std::memory_order_relaxed) - 1;
  const std::size_t peak = watch->peak_.load(std::memory_order_relaxed);
  if (peak >= smallest_flood && open <= peak / 2) {
    watch->has_ebbed_.set();
  }
}

task<> ebb_watch::trim_after_each_ebb() {
  for (;;) {
    const outcome<> ebbed = co_await attempt(has_ebbed_.wait());
    const outcome<> settled = co_await attempt(sleep_for(time_to_settle));
    if (!ebbed || !settled) {
      co_return;
    }
    peak_.store(open_.load(std::memory_order_relaxed), std::memory_order_relaxed);
    has_ebbed_.reset();
    // If there is no thread for it, the memory merely stays.
    std::ignore = co_await attempt(blocking(::malloc_trim, std::size_t{0}));
  }
}

}  // namespace whorl::detail
