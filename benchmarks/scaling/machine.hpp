#pragma once

// A model of a machine that has a core for every thread, however few the real one has.
//
// Each core has a clock of its own, which its memory accesses advance. One thread runs at a time:
// that whose clock is furthest behind, until it is a little ahead of the next. So all cores move in
// step, as they would side by side, and a run does not depend on what else the real machine does.

#include <whorl/base/clock.hpp>

#include <cstdint>
#include <functional>
#include <map>
#include <thread>

namespace scaling::machine {

struct counts {
  /// Writes to a cache line that another core held.
  std::uint64_t shared_writes = 0;
  /// Those of them that went to the one line that had the most.
  std::uint64_t writes_to_hottest_line = 0;
  /// Reads of a line that had to come from another core.
  std::uint64_t remote_reads = 0;
  /// Calls that woke a sleeping core. On a real machine each is a system call.
  std::uint64_t wake_ups = 0;
  /// Looks at one other worker's queues.
  std::uint64_t steal_attempts = 0;
  /// The shared writes, by the address of the code that made them.
  std::map<std::uintptr_t, std::uint64_t> writers;
};

/// Makes the calling thread the first core.
void switch_on();

/// Runs `body` on a new core. The machine never stops, so the process must end with `_exit`.
std::thread add_core(std::function<void()> body);

/// Gives what has been counted since the last call.
counts take_counts();
void count_steal_attempt();

enum class access : bool { read, write };

/// Accounts for an access that `code` is about to make. Other cores may run first.
void touch(const volatile void* address, access kind, const void* code);

/// The clock of the calling core.
whorl::clock::time_point now();

int core_number();

/// Lets time pass on the calling core.
void spend(whorl::clock::duration time);

struct core;

/// Where one core sleeps, and others wake it.
class bed {
 public:
  /// Returns at `deadline` or for a `wake`, which may have come before.
  void sleep_until(whorl::clock::time_point deadline);
  void wake();

 private:
  core* sleeper_ = nullptr;
  bool is_woken_ = false;
};

}  // namespace scaling::machine
