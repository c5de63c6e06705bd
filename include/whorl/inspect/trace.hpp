#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>

namespace whorl {
namespace detail {
class trace_file;
}

/// The size of a `trace`.
struct trace_options {
  /// The least that `max_bytes` may be.
  static constexpr std::size_t smallest_buffer = std::size_t{1} << 20U;

  /// The memory for events, of about 100 bytes each. When it is full, the oldest make room.
  std::size_t max_bytes = std::size_t{32} << 20U;
};

/// Records the runs, waits, wake-ups and steals of every runtime in the process, and then writes
/// them as JSON that Perfetto opens. There may be one at a time. Any thread may use it.
class trace {
 public:
  /// Creates or empties the file, and starts recording. Throws `std::system_error` if it cannot,
  /// and `usage_error` for a bad option or if a trace is being recorded.
  explicit trace(const std::filesystem::path& file, trace_options options = {});
  trace(const trace&) = delete;
  trace& operator=(const trace&) = delete;

  /// Calls `stop`, and prints its failure, if any, to stderr.
  ~trace();

  /// Stops recording, and blocks while it writes the file: in a task, call it through `blocking`.
  /// Further calls do nothing. Throws `std::system_error`.
  void stop();

 private:
  std::unique_ptr<detail::trace_file> file_;
};

}  // namespace whorl
