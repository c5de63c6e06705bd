#pragma once

#include <iosfwd>
#include <string>
#include <vector>

namespace whorl {

/// One coroutine of a task.
struct task_frame {
  /// Qualified, and without types. In a stripped program, a file and an offset.
  std::string function;
  /// Where the coroutine is defined; empty and zero without debug information.
  std::string file{};
  int line = 0;

  bool operator==(const task_frame&) const = default;
};

/// The coroutines of a task, each awaited by the next. whorl's own plumbing is left out.
struct task_chain {
  /// Innermost first.
  std::vector<task_frame> frames;
};

/// "app::parse (parse.cpp:12)".
[[nodiscard]] std::string to_string(const task_frame& frame);

/// One line: "app::parse (parse.cpp:12) <- app::serve (main.cpp:40)". Recursion is counted, not
/// repeated, and the middle of a very long chain is left out.
[[nodiscard]] std::string to_string(const task_chain& chain);
std::ostream& operator<<(std::ostream& out, const task_chain& chain);

/// The chain of the task that this thread is running, up to the coroutine that was spawned or
/// submitted; empty if it runs none. Any thread may call it, and it holds up no other. The first
/// call reads the program's symbols. Throws `std::bad_alloc`.
[[nodiscard]] task_chain current_task_chain();

namespace detail {

/// What `to_string` joins.
std::vector<std::string> lines_of(const task_chain& chain);

}  // namespace detail
}  // namespace whorl
