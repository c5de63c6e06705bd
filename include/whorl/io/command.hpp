#pragma once

#include <whorl/base/clock.hpp>
#include <whorl/core/fallible.hpp>
#include <whorl/io/child_process.hpp>

#include <array>
#include <chrono>
#include <concepts>
#include <cstddef>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace whorl::io {

/// What one of a child's standard streams is connected to. Any other value is a descriptor of ours:
/// see `stdio_from`.
enum class stdio : int {
  /// Our own stream of the same number.
  inherit = -1,
  /// A pipe, whose other end the `child_process` has.
  pipe = -2,
  /// /dev/null.
  null = -3,
  /// For standard error: wherever the child's standard output goes.
  output = -4,
};

/// Connects a child's stream to `fd`, which must stay open until `spawn` has ended. Throws
/// `usage_error` if it is negative.
inline stdio stdio_from(int fd) {
  detail::expects(fd >= 0, "stdio_from was given a negative descriptor");
  return static_cast<stdio>(fd);
}

/// What `command::run` gives.
struct process_output {
  exit_status status;  ///< How it ended.
  std::string output;  ///< All of standard output, if that was piped.
  std::string errors;  ///< The same for standard error.
};

/// A program and its arguments, which reach it exactly as they are: there is no shell. A program
/// without a slash is looked for in our `PATH`. The child inherits no other descriptor than its
/// three streams, blocks no signal, and has SIGPIPE at its default. A plain value.
class command {
 public:
  /// `command{"grep", "-c", pattern}`
  template <class... Words>
    requires(std::constructible_from<std::string, const Words&> && ...)
  explicit command(std::string program, const Words&... arguments)
      : words_{std::move(program), std::string(arguments)...} {}

  /// The program, and then its arguments. Throws `usage_error` if there is no program.
  explicit command(std::vector<std::string> words);

  /// Adds an argument.
  command& argument(std::string word);

  /// Where the child starts, and so where a relative path to the program starts.
  command& directory(std::filesystem::path path);

  /// Sets a variable, or with `std::nullopt` removes it. Throws `usage_error` for a name that is
  /// empty or has "=" in it.
  command& environment(std::string name, std::optional<std::string> value);

  /// Passes on none of our variables, but only those given to `environment`.
  command& clear_environment() noexcept;

  /// All three are inherited by default.
  command& input(stdio source) noexcept;
  command& output(stdio target) noexcept;
  command& errors(stdio target) noexcept;

  /// How long the child has between SIGTERM and SIGKILL: a second by default.
  command& grace_period(clock::duration length) noexcept;

  /// Starts a process group, so that our signals reach the child's own children too. The terminal's
  /// Ctrl-C then does not.
  command& own_process_group() noexcept;

  /// Starts the child. Throws `std::system_error` if the program cannot be run, or if a word has a
  /// NUL in it. Cancelling it starts nothing, or gives the child.
  fallible<child_process> spawn() const { return start(*this); }

  /// Starts the child, feeds it `input`, and collects what it writes until it has ended. Streams
  /// that were left to be inherited are piped. An exit code is no error. Throws as `spawn` does,
  /// and `io::errc::too_long` if either stream gives more than `limit` bytes. If it fails or is
  /// cancelled, the child is terminated.
  fallible<process_output> run(std::string_view input = {},
                               std::size_t limit = std::size_t{64} << 20U) const;

 private:
  static fallible<child_process> start(command wanted);
  [[nodiscard]] outcome<child_process> start_on_this_thread() const;
  [[nodiscard]] std::vector<std::string> variables() const;

  std::vector<std::string> words_;
  std::filesystem::path directory_;
  std::map<std::string, std::optional<std::string>, std::less<>> environment_;
  std::array<stdio, 3> streams_{stdio::inherit, stdio::inherit, stdio::inherit};
  clock::duration grace_ = std::chrono::seconds{1};
  bool inherits_environment_ = true;
  bool has_own_group_ = false;
};

}  // namespace whorl::io
