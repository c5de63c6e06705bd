#include "inspect/task_tree.hpp"

#include "inspect/symbols.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <iterator>

namespace whorl::detail {
namespace {

/// The longest cycle of mutual recursion that is recognised.
constexpr int longest_cycle = 4;

/// Beyond this, the size of the text would grow with the square of the depth.
constexpr std::size_t deepest_indent = 32;

}  // namespace

std::string describe_duration(clock::duration span) {
  const double seconds = std::chrono::duration<double>{span}.count();
  return std::abs(seconds) < 1 ? fmt::format("{:.0f} ms", 1000 * seconds)
                               : fmt::format("{:.1f} s", seconds);
}

task_tree::chain_id task_tree::extend(chain_id outer, const chain& inner) {
  for (auto frame = inner.rbegin(); frame != inner.rend(); ++frame) {
    const auto [known, is_new] = link_ids_.try_emplace({outer, *frame}, links_.size());
    if (is_new) {
      links_.push_back(known->first);
    }
    outer = known->second;
  }
  return outer;
}

const std::string* task_tree::keep(std::string_view text) {
  const auto known = texts_.find(text);
  return &*(known != texts_.end() ? known : texts_.emplace(text).first);
}

task_tree::node_id task_tree::find_or_make(node_id parent, const likeness& task) {
  node_id ancestor = parent;
  for (int i = 0; i < longest_cycle && ancestor != root; ++i, ancestor = nodes_[ancestor].parent) {
    if (nodes_[ancestor].like == task) {
      nodes_[ancestor].is_recursive = true;
      return ancestor;
    }
  }
  const auto [known, is_new] = node_ids_.try_emplace({parent, task}, nodes_.size());
  if (is_new) {
    nodes_.push_back({.parent = parent, .like = task});
    nodes_[parent].children.push_back(known->second);
  }
  return known->second;
}

task_tree::node_id task_tree::add(node_id parent, const likeness& task,
                                  clock::time_point deadline) {
  const node_id id = find_or_make(parent, task);
  node& tasks = nodes_[id];
  ++tasks.count;
  ++total_;
  tasks.first_deadline = std::min(tasks.first_deadline, deadline);
  tasks.last_deadline = std::max(tasks.last_deadline, deadline);
  return id;
}

std::string task_tree::status_of(const node& tasks) const {
  std::string status = tasks.like.is_cancelling ? "cancelling, " : "";
  if (tasks.like.is == state::waiting) {
    status += "waiting for " + *tasks.like.waits_for;
  } else {
    status += tasks.like.is == state::running ? "running" : "ready";
  }
  if (tasks.like.has_deadline) {
    const std::string first = describe_duration(tasks.first_deadline - taken_);
    const std::string last = describe_duration(tasks.last_deadline - taken_);
    status += ", deadline in " + first + (last != first ? " to " + last : "");
  }
  return status;
}

void task_tree::render_node(const node& tasks, std::size_t depth, std::string& text) const {
  chain frames;
  for (chain_id id = tasks.like.frames; id != no_frames; id = links_[id].first) {
    frames.push_back(links_[id].second);
  }
  const task_chain named = name_chain(frames);
  const std::string indent(2 * std::min(depth, deepest_indent), ' ');
  const auto out = std::back_inserter(text);
  fmt::format_to(out, "{}- {}{}{}: {}\n", indent,
                 tasks.count != 1 ? fmt::format("{} x ", tasks.count) : "",
                 named.frames.empty() ? "a task" : named.frames.back().function,
                 tasks.is_recursive ? ", nested" : "", status_of(tasks));
  // A lone frame without a line would only repeat the name.
  if (named.frames.size() != 1 || !named.frames.front().file.empty()) {
    for (const std::string& line : lines_of(named)) {
      fmt::format_to(out, "{}    in {}\n", indent, line);
    }
  }
}

std::string task_tree::render() const {
  std::string text = fmt::format("{} task{}\n", total_, total_ == 1 ? "" : "s");
  for (std::vector<std::pair<node_id, std::size_t>> due{{root, 0}}; !due.empty();) {
    const auto [id, depth] = due.back();
    due.pop_back();
    if (id != root) {
      render_node(nodes_[id], depth - 1, text);
    }
    // The rarest come first: they are what a reader is usually looking for.
    std::vector<node_id> children = nodes_[id].children;
    std::ranges::sort(children, std::greater{},
                      [this](node_id child) { return std::pair{nodes_[child].count, child}; });
    for (const node_id child : children) {
      due.emplace_back(child, depth + 1);
    }
  }
  return text;
}

}  // namespace whorl::detail
