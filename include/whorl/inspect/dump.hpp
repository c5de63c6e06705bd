#pragma once

#include <whorl/base/intrusive_list.hpp>

#include <string>

namespace whorl {

/// The tree of live tasks of every runtime in the process, as text, with alike tasks counted
/// together. Any thread or task may call it, but no signal handler: see `signal_dumper`. Inside a
/// simulation, it gives the tasks of that alone.
///
/// Workers stand still while the tree is read. One that is blocked, or computes without awaiting,
/// is waited for only briefly. Throws `std::bad_alloc`.
[[nodiscard]] std::string dump_tasks();

namespace detail {

class group;
struct anatomy;

/// The tree below `root`, when nothing runs any of its tasks, as after a deadlock. Queued tasks
/// are those that the root's dispatcher lists. Equal trees give equal text.
[[nodiscard]] std::string dump_tasks_at_rest(group& root);

/// While this lives, dumps and the debugger show the tree below a root.
class dump_registration : public list_node {
 public:
  explicit dump_registration(group& root) noexcept;
  dump_registration(const dump_registration&) = delete;
  dump_registration& operator=(const dump_registration&) = delete;
  /// Waits for a dump that is reading the tree.
  ~dump_registration();

  /// Takes the tree out of dumps, for a runtime of whorl's own.
  void conceal() noexcept;

  static std::string dump_all();

 private:
  friend struct anatomy;

  static intrusive_list<dump_registration> all_;

  group* root_;
};

}  // namespace detail
}  // namespace whorl
