#include <whorl/inspect/task_chain.hpp>

#include "inspect/symbols.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <ostream>

namespace whorl {

std::string to_string(const task_frame& frame) {
  if (frame.file.empty()) {
    return frame.function;
  }
  return fmt::format("{} ({}:{})", frame.function,
                     std::filesystem::path{frame.file}.filename().native(), frame.line);
}

std::vector<std::string> detail::lines_of(const task_chain& chain) {
  constexpr std::ptrdiff_t kept_at_each_end = 16;

  std::vector<std::string> lines;
  for (auto first = chain.frames.begin(); first != chain.frames.end();) {
    const auto last = std::find_if(first, chain.frames.end(),
                                   [first](const task_frame& next) { return next != *first; });
    lines.push_back(last - first == 1
                        ? to_string(*first)
                        : fmt::format("{}, {} times", to_string(*first), last - first));
    first = last;
  }
  if (const std::ptrdiff_t excess = std::ssize(lines) - 2 * kept_at_each_end; excess > 1) {
    const auto middle = lines.begin() + kept_at_each_end;
    *middle = fmt::format("... {} more", excess);
    lines.erase(middle + 1, middle + excess);
  }
  return lines;
}

std::string to_string(const task_chain& chain) {
  return fmt::format("{}", fmt::join(detail::lines_of(chain), " <- "));
}

std::ostream& operator<<(std::ostream& out, const task_chain& chain) {
  return out << to_string(chain);
}

task_chain current_task_chain() {
  detail::running_task task = detail::look_at_this_thread();
  detail::append_owners(task.frames, task.entered);
  return detail::name_chain(task.frames);
}

}  // namespace whorl
