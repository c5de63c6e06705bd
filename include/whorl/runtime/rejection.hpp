#pragma once

#include <whorl/core/task.hpp>

#include <cstdint>
#include <functional>
#include <stdexcept>

namespace whorl {

/// Thrown by `submit` when the runtime is full or has been shut down. The message says which.
class rejected : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// What `submit` does when the runtime is full.
enum class rejection_policy : std::uint8_t {
  /// Throws `rejected`.
  reject,
  /// Blocks until there is room. Throws `rejected` if the runtime is shut down first.
  wait,
  /// Calls a plain function on the submitting thread. A coroutine needs a worker, so it is let in,
  /// and the submitting thread blocks until it has ended.
  run_in_caller,
};

/// Called on the submitting thread with work for which there is no room; what it throws, `submit`
/// throws. Wherever the task is run, its result goes to the handle that `submit` gives. If it is
/// dropped, the handle gives `system_error(operation_canceled)`.
using rejection_handler = std::function<void(task<> refused)>;

}  // namespace whorl
