#pragma once

#include <whorl/runtime/runtime.hpp>

#include <functional>
#include <string>

namespace whorl {

/// While this lives, a signal makes the process dump its tasks, and carry on. It has a thread of
/// its own for that, so it works when all workers are stuck, and may be made before any runtime.
class signal_dumper {
 public:
  /// Is called on the dumper's thread.
  using sink = std::function<void(const std::string& dump)>;

  /// `signal_dumper on_demand{SIGUSR1}`. Dumps go to `output`, or else to stderr, where whatever
  /// `output` throws goes too. Throws `std::system_error` if the signal cannot be caught.
  explicit signal_dumper(int signal, sink output = {});

 private:
  runtime listener_;
};

}  // namespace whorl
