#pragma once

#include "inspect/freeze.hpp"
#include "inspect/task_tree.hpp"

#include <unordered_map>
#include <unordered_set>
#include <vector>

namespace whorl::detail {

/// Reads the fibers of a frozen process into task trees; freeze.hpp says why that is safe.
///
/// A task, to its author, is more than a fiber: it takes in the child of each timeout, shield and
/// scope that it is inside, and whatever it is running as a nested call.
class census {
 public:
  explicit census(sightings seen);

  task_tree below(group& root);

 private:
  /// What was read of one fiber.
  struct reading_of_fiber {
    task_tree::likeness like;
    clock::time_point deadline;
    /// The group that it awaits, if that is sure to stay alive.
    group* awaited = nullptr;
    task_tree::node_id parent = task_tree::root;
  };

  /// A fiber that stays alive whether or not it is linked.
  struct pinned {
    bool is_ready = false;
    /// For an ancestor of a ready fiber, the group that leads there.
    group* awaited = nullptr;
  };

  void pin(fiber& ready);

  /// Reads the members of a group that `task` awaits. Those that are tasks of their own are added
  /// to `due_`; the one that is part of `task`, if any, is merged into it.
  void read_members(reading_of_fiber& task);
  reading_of_fiber read(fiber& member, task_tree::chain_id outer);
  reading_of_fiber read(const running_task& member, const group& parent, task_tree::chain_id outer);

  std::vector<running_task> running_;
  std::unordered_map<address, const running_task*> entered_;
  std::unordered_set<address> nested_;
  std::unordered_map<const fiber*, pinned> pinned_;
  std::unordered_map<const group*, std::vector<fiber*>> pinned_members_;

  task_tree tree_;
  std::vector<reading_of_fiber> due_;
  chain scratch_;
};

}  // namespace whorl::detail
