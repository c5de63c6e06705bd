#include "inspect/trace_buffer.hpp"

#include "inspect/probe.hpp"

#include <unistd.h>

#include <list>
#include <mutex>
#include <new>

namespace whorl::detail {
namespace {

constexpr std::size_t events_per_chunk = 128;

/// A list of at most one chunk can be spliced, so a chunk changes hands without allocating.
using chunk_list = std::list<trace_buffer::chunk>;

struct alignas(cache_line) trace_lane {
  spin_lock lock;
  chunk_list filling;
};

struct trace_store {
  std::array<trace_lane, 64> lanes;
  std::atomic<std::size_t> next_lane{0};
  /// Held by `open` and `close`.
  std::mutex control;

  std::mutex queue_mutex;
  chunk_list oldest_first;
  std::size_t chunks_left = 0;
  std::uint64_t dropped = 0;
};

constinit std::atomic<bool> trace_is_open{false};

trace_store& the_store() {
  // Never destroyed: workers may outlive this file's statics. Not on the heap: nothing here may
  // throw.
  alignas(trace_store) static std::array<std::byte, sizeof(trace_store)> room;
  static trace_store& only = *::new (room.data()) trace_store;
  return only;
}

/// Gives `lane` an empty chunk. If there is none to be had, counts the event as dropped.
bool renew(trace_store& store, trace_lane& lane) noexcept {
  const std::lock_guard lock{store.queue_mutex};
  store.oldest_first.splice(store.oldest_first.end(), lane.filling);
  if (store.chunks_left != 0) {
    try {
      trace_buffer::chunk fresh;
      fresh.reserve(events_per_chunk);
      lane.filling.push_back(std::move(fresh));
      --store.chunks_left;
      return true;
    } catch (const std::bad_alloc&) {
      store.chunks_left = 0;
    }
  }
  if (store.oldest_first.empty()) {
    ++store.dropped;
    return false;
  }
  lane.filling.splice(lane.filling.end(), store.oldest_first, store.oldest_first.begin());
  store.dropped += lane.filling.front().size();
  lane.filling.front().clear();
  return true;
}

}  // namespace

bool trace_buffer::is_open() noexcept {
  return trace_is_open.load(std::memory_order_relaxed);  // A hint: `add` looks again.
}

bool trace_buffer::open(std::size_t max_bytes) noexcept {
  trace_store& store = the_store();
  const std::lock_guard lock{store.control};
  if (trace_is_open) {
    return false;
  }
  store.chunks_left = max_bytes / (events_per_chunk * sizeof(trace_event));
  store.dropped = 0;
  trace_is_open = true;
  probe::switch_on();
  return true;
}

trace_buffer::contents trace_buffer::close() {
  trace_store& store = the_store();
  const std::lock_guard lock{store.control};
  probe::switch_off();
  trace_is_open = false;
  chunk_list all;
  for (trace_lane& lane : store.lanes) {
    const std::lock_guard lane_lock{lane.lock};
    all.splice(all.end(), lane.filling);
  }
  all.splice(all.begin(), store.oldest_first);
  return {{std::make_move_iterator(all.begin()), std::make_move_iterator(all.end())},
          store.dropped};
}

void trace_buffer::add(trace_event event) noexcept {
  trace_store& store = the_store();
  static thread_local const pid_t thread = ::gettid();
  static thread_local trace_lane& lane = store.lanes[store.next_lane++ % store.lanes.size()];
  event.thread = thread;
  const std::lock_guard lock{lane.lock};
  if (!trace_is_open) {
    return;
  }
  const bool has_room = !lane.filling.empty() && lane.filling.front().size() < events_per_chunk;
  if (has_room || renew(store, lane)) {
    lane.filling.front().push_back(event);
  }
}

}  // namespace whorl::detail
