#pragma once

// A sweep runs a scenario once for each call that a fault could hit, with that call failing. Each
// trial is a process of its own, and passes if
//   - the scenario gave the right result, or an error that names the fault;
//   - it then gives the right result on the same runtime, without the fault;
//   - no memory, descriptor, thread or child is left once the runtime has gone;
//   - every descriptor was close-on-exec.

#include "faults/fault.hpp"
#include "support/streams.hpp"

#include <whorl/whorl.hpp>

#include <functional>
#include <string>
#include <vector>

namespace whorl::test {

struct scenario {
  explicit scenario(std::function<void(runtime&)> body, std::size_t least_workers = 1);
  explicit scenario(task<> (*body)());

  /// Makes no Catch2 assertion, but calls `verify`.
  std::function<void(runtime&)> play;
  std::size_t workers;
};

/// The faults of waiting for I/O. Whether a scenario meets them may depend on the kernel, and on
/// how threads interleave.
inline const std::vector<fault> waiting_faults{interrupted,     no_watches,         submit_again,
                                               submit_busy,     submit_interrupted, short_submit,
                                               no_receive_block};

/// Sweeps each fault twice: singly on one worker, and several in a row on two. Fails the test for
/// each trial that does not pass, and if one of the `certain` faults never fires.
void sweep(const scenario& subject, const std::vector<fault>& certain,
           const std::vector<fault>& possible = {});

/// Sweeps with no first play, for a fault that hits only what the library does once in a process.
/// Gives the number of trials.
std::size_t sweep_cold(const scenario& subject, const fault& kind);

/// Why one trial does not pass, or nothing if it does.
std::string complaint_about(const scenario& subject, const fault& kind, std::size_t first);

// For scenarios. None of these allocates.

/// Fails the trial unless `holds`.
void verify(bool holds, const char* claim) noexcept;

/// The error handler of every runtime in a trial.
void note_error(const std::exception_ptr& error) noexcept;

/// Whether an error has been noted that names the fault.
bool fault_is_reported() noexcept;

}  // namespace whorl::test
