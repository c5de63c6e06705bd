#pragma once

#include <whorl/base/clock.hpp>

#include "inspect/chain.hpp"

#include <compare>
#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace whorl::detail {

/// A copy of a task tree, in which tasks that are alike and have alike parents are one node. A task
/// that is like one of its nearest ancestors is counted with that, so recursion adds no depth.
class task_tree {
 public:
  enum class state : std::uint8_t { running, ready, waiting };

  using node_id = std::size_t;
  static constexpr node_id root = 0;

  /// Chains that share their outer part share its memory.
  using chain_id = std::size_t;
  static constexpr chain_id no_frames = 0;

  /// All that must be equal for two tasks to be alike.
  struct likeness {
    chain_id frames = no_frames;
    state is = state::ready;
    bool is_cancelling = false;
    bool has_deadline = false;
    /// From `keep`, or null.
    const std::string* waits_for = nullptr;

    auto operator<=>(const likeness&) const = default;
  };

  /// The chain that has `inner` inside `outer`.
  chain_id extend(chain_id outer, const chain& inner);
  const std::string* keep(std::string_view text);
  node_id add(node_id parent, const likeness& task, clock::time_point deadline);

  /// "3 tasks", and then the tree.
  [[nodiscard]] std::string render() const;

 private:
  struct node {
    node_id parent = root;
    likeness like{};
    std::size_t count = 0;
    bool is_recursive = false;
    clock::time_point first_deadline = clock::time_point::max();
    clock::time_point last_deadline = clock::time_point::min();
    std::vector<node_id> children{};
  };
  using link = std::pair<chain_id, address>;

  node_id find_or_make(node_id parent, const likeness& task);
  [[nodiscard]] std::string status_of(const node& tasks) const;
  void render_node(const node& tasks, std::size_t depth, std::string& text) const;

  std::vector<link> links_{link{}};
  std::map<link, chain_id> link_ids_;
  std::set<std::string, std::less<>> texts_;
  std::vector<node> nodes_{node{}};
  std::map<std::pair<node_id, likeness>, node_id> node_ids_;
  std::size_t total_ = 0;
  clock::time_point taken_ = clock::now();
};

/// "1.5 s" or "20 ms".
std::string describe_duration(clock::duration span);

}  // namespace whorl::detail
