#pragma once

// Holds the tasks of the whole process still enough to be read.
//
// A worker passes a *gate* after it takes a job and before it touches it, when a wait turns out to
// be over as it parks, and when it attends to its flag. During a freeze it stops at the first of
// these, having said what it runs and what is in its deque. A *straggler*, which is blocked or
// computing, has reached none. It may go on at any moment, and so may foreign threads wake and
// cancel, but two things hold all the same:
//
//   A fiber that is seen with a waiter attached does not get past that wait, so the waiter lives,
//   and if the fiber is parked its frames do. The freeze is installed and then the slot is read;
//   whoever ends the wait changes the slot, and after that comes a gate, which reads the freeze.
//   All four are sequentially consistent.
//
//   A job that is seen in a queue does not run, by the same argument. A lone worker pops without a
//   fence, but if it is in a step or between two it has been given `patience` for that to show.
//
// Such a fiber keeps all its ancestors alive. Whatever else is read is read guardedly.

#include "inspect/chain.hpp"

#include <vector>

namespace whorl::detail {

/// The tasks that the cancellation tree may not have, or cannot tell the state of.
struct sightings {
  std::vector<running_task> running;
  /// Jobs that will not run before the freeze is over. One may be here twice.
  std::vector<job*> ready;
};

/// There may be one at a time.
class freeze {
 public:
  freeze() noexcept;
  freeze(const freeze&) = delete;
  freeze& operator=(const freeze&) = delete;
  ~freeze();

  /// Waits a little for the other workers to stop, and says what all of them hold.
  [[nodiscard]] sightings workers() const;

  [[nodiscard]] static bool is_on() noexcept;

  /// Called at a gate. Returns at once unless this is a worker and there is a freeze.
  static void stop_if_on(job* in_hand) noexcept;
};

}  // namespace whorl::detail
