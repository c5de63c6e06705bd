#pragma once

#include <chrono>
#include <cstddef>
#include <limits>
#include <optional>

namespace crawler {

using seconds = std::chrono::duration<double>;

/// What the command line can change.
struct settings {
  std::size_t concurrency = 64;
  std::size_t per_host = 4;
  std::size_t max_pages = std::numeric_limits<std::size_t>::max();
  std::optional<std::size_t> max_depth;
  bool any_host = false;
  seconds delay{0};
  seconds timeout{30};
};

}  // namespace crawler
