#pragma once

#include <whorl/base/clock.hpp>

#include <chrono>
#include <cstddef>

namespace whorl {

/// The size of the pool behind `blocking`.
struct blocking_options {
  /// Threads that start with the runtime, and stay however long they are idle.
  std::size_t min_threads = 0;

  /// With this many threads busy, further calls wait their turn.
  std::size_t max_threads = 512;

  /// How long any other thread stays without work.
  clock::duration keep_alive = std::chrono::seconds{10};
};

}  // namespace whorl
