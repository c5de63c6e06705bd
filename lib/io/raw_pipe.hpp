#pragma once

#include <whorl/base/unique_fd.hpp>

#include <string_view>

namespace whorl::detail {

/// A pipe that is close-on-exec, and in blocking mode unless `flags` has `O_NONBLOCK`.
struct raw_pipe {
  /// Throws `std::system_error`, which names `purpose`.
  explicit raw_pipe(std::string_view purpose, int flags = 0);

  unique_fd reader;
  unique_fd writer;
};

}  // namespace whorl::detail
