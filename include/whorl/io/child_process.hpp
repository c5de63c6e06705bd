#pragma once

#include <whorl/core/fallible.hpp>
#include <whorl/io/descriptor.hpp>

#include <sys/types.h>

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace whorl {
namespace detail {

class running_process;

}  // namespace detail

namespace io {

/// How a process ended: it has either a code or a signal.
struct exit_status {
  std::optional<int> code;    ///< What it gave to `exit`.
  std::optional<int> signal;  ///< What killed it.

  /// Whether it exited with 0.
  [[nodiscard]] bool success() const noexcept { return code == 0; }
};

/// A process that `command::spawn` has started. It never outlives this object, whose destructor
/// kills and reaps one that is still running. Any number of tasks may use it at once. Using one
/// that is moved from, or a stream that is not piped, throws `usage_error`.
///
/// It is a stream too: writing goes to its standard input, and reading comes from its output.
class child_process {
 public:
  child_process(child_process&&) noexcept = default;
  child_process& operator=(child_process other) noexcept;
  ~child_process();

  /// Waits until the process has ended, and reaps it. It may be waiting for its input to be closed,
  /// or for its output to be read. Cancelling this does `terminate`, and then throws `cancelled`.
  fallible<exit_status> wait();

  /// Sends SIGTERM and, after the command's grace period, SIGKILL, and reaps the process. It cannot
  /// be cancelled.
  fallible<exit_status> terminate();

  /// Sends a signal, unless the process has been reaped. Throws `std::system_error`.
  void signal(int number);

  /// Our ends of its piped streams. Each is empty if that stream is not piped.
  [[nodiscard]] descriptor& input() noexcept { return input_; }
  [[nodiscard]] descriptor& output() noexcept { return output_; }
  [[nodiscard]] descriptor& errors() noexcept { return errors_; }

  /// That of `output()`.
  [[nodiscard]] auto read_some(std::span<std::byte> room) { return output_.read_some(room); }

  /// Those of `input()`.
  [[nodiscard]] auto write_all(std::span<const std::byte> bytes) { return input_.write_all(bytes); }
  [[nodiscard]] auto write_all(std::string_view text) { return input_.write_all(text); }

  /// That of `input()`.
  std::size_t take_interrupted_write() { return input_.take_interrupted_write(); }

  /// Closes its standard input.
  void shutdown_write() noexcept { input_.close(); }

  /// Its process ID, which may be another's once it has been reaped.
  [[nodiscard]] pid_t id() const;

  /// The program, as the command gave it.
  [[nodiscard]] const std::string& name() const;

 private:
  friend class command;

  child_process() = default;
  [[nodiscard]] const std::shared_ptr<detail::running_process>& process() const;

  std::shared_ptr<detail::running_process> process_;
  descriptor input_;
  descriptor output_;
  descriptor errors_;
};

}  // namespace io
}  // namespace whorl
