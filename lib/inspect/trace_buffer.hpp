#pragma once

// The memory of the process's one trace. Each thread fills a chunk under the lock of a lane, which
// it shares only if there are very many threads. A full chunk goes to the back of a queue, and once
// the limit is reached the next is taken from the front, so what is kept is the latest.
//
// Lanes are never freed, and `close` takes each one's lock after lowering the flag: a thread that
// is late finds the flag down. A lane's lock is taken before the queue's.

#include "inspect/anatomy.hpp"

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

namespace whorl::detail {

struct trace_event {
  enum class kind : std::uint8_t { run, wait, wake_up, steal };
  using code_list = std::array<address, 8>;

  /// In nanoseconds, on the real clock.
  static std::int64_t now() noexcept {
    return std::chrono::nanoseconds{std::chrono::steady_clock::now().time_since_epoch()}.count();
  }

  trace_event(kind happened, address subject) noexcept : is{happened}, fiber{subject} {}

  kind is;
  std::int32_t thread = 0;
  std::int64_t time = now();
  address fiber;
  /// The nanoseconds of a run, the bytes of a wait's text, or the jobs of a steal.
  std::uint64_t amount = 0;
  union {
    code_list code{};                          ///< A run's chain, padded with zeros.
    std::array<char, sizeof(code_list)> text;  ///< What a wait is for.
  };
};

class trace_buffer {
 public:
  using chunk = std::vector<trace_event>;

  struct contents {
    std::vector<chunk> chunks;
    std::uint64_t dropped = 0;
  };

  /// False if it is open already.
  static bool open(std::size_t max_bytes) noexcept;
  static contents close();

  static bool is_open() noexcept;
  /// Any thread. It fills in the thread.
  static void add(trace_event event) noexcept;
};

}  // namespace whorl::detail
