#pragma once

// A chain is a list of code addresses, innermost first: one for each coroutine that awaits the one
// before it. They become names only when somebody reads them.

#include "inspect/anatomy.hpp"

#include <cstddef>
#include <limits>
#include <vector>

namespace whorl::detail {

using chain = std::vector<address>;

/// In a chain, stands for coroutines that another thread is running.
inline constexpr address unknown_frames = 1;

/// Marks an address from the native stack, which belongs in the chain only if it turns out to be in
/// a coroutine.
inline constexpr address from_native_stack = address{1} << 63U;

/// How to read a word of memory.
enum class reading : bool {
  /// For memory that cannot change or go away.
  direct,
  /// Through the kernel, which gives zero where a load would crash. For memory that another thread
  /// may be changing, so what it gives must only ever be compared, read in turn, or shown.
  guarded,
};

address read_word(address where, reading how) noexcept;

/// Calls `take` with the resume function of `frame`, and of each coroutine that awaits it on the
/// same fiber, for as long as that gives true.
template <class Take>
void follow_frames(address frame, reading how, Take take) {
  // What is changing under the reader may well form a loop.
  std::size_t left = how == reading::guarded ? 1024 : std::numeric_limits<std::size_t>::max();
  while (frame > thread_context::suspended && left-- != 0 && take(read_word(frame, how))) {
    frame = read_word(read_word(frame + whorl_memory_layout.frame_caller, how), how);
  }
}

void append_frames(chain& frames, address frame, reading how);

/// Adds the chain of a fiber that is queued or in hand, and so cannot run.
void append_ready(chain& frames, fiber& ready);

/// What a worker is running. The addresses of objects are for comparing only.
struct running_task {
  /// The fiber that the run loop entered, or zero if it is between two; and that fiber's group.
  address entered = 0;
  address parent = 0;
  bool is_enclosed = false;
  /// The fibers that `entered` runs as nested calls. Their frames are part of the chain.
  std::vector<address> nested;
  chain frames;
};

/// Exact: the native stack holds every coroutine that has been resumed as a nested call.
running_task look_at_this_thread();

/// Disturbs `worker` in no way. The chain ends, on the inside, with the outermost coroutine of the
/// innermost fiber, or with the one that the run loop resumed.
running_task look_at(const thread_context& worker);

/// Adds the chains of those who await `entered`, up to the nearest spawned task.
void append_owners(chain& frames, address entered);

}  // namespace whorl::detail
