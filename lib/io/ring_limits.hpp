#pragma once

namespace whorl::detail {

/// The sizes of a ring, and which features newer than Linux 5.15 it may use if it finds them.
struct ring_limits {
  unsigned submissions = 256;
  unsigned completions = 4096;
  /// The most small blocks that the kernel holds to receive into: a power of two, from 2. It holds
  /// half as many large ones.
  unsigned receive_blocks = 64;

  bool cooperative_task_work = true;
  bool provided_buffers = true;
  bool waits_without_iowait = true;
};

/// For the runtimes that this thread makes. Tests shrink the sizes and mask the features.
inline constinit thread_local ring_limits limits_for_new_rings;

}  // namespace whorl::detail
