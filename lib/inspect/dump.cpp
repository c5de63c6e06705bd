#include <whorl/inspect/dump.hpp>

#include "inspect/census.hpp"
#include "inspect/freeze.hpp"

#include <fmt/format.h>

#include <mutex>
#include <utility>
#include <vector>

namespace whorl {
namespace detail {
namespace {

/// Guards the list of roots, and lets one dump freeze the workers at a time.
constinit std::mutex roots_mutex;

/// A simulation is a world of its own, on this thread alone, so there is nobody to freeze.
std::string dump_simulation() {
  group* root = &current_fiber().parent();
  while (root->owner() != nullptr) {
    root = &root->owner()->parent();
  }
  sightings seen;
  seen.running.push_back(look_at_this_thread());
  root->inherited().home->list_queued(seen.ready);
  return "simulation: " + census{std::move(seen)}.below(*root).render();
}

}  // namespace

constinit intrusive_list<dump_registration> dump_registration::all_;

dump_registration::dump_registration(group& root) noexcept : root_{&root} {
  const std::lock_guard lock{roots_mutex};
  all_.push_back(*this);
}

dump_registration::~dump_registration() {
  conceal();
}

void dump_registration::conceal() noexcept {
  const std::lock_guard lock{roots_mutex};
  if (std::exchange(root_, nullptr) != nullptr) {
    all_.erase(*this);
  }
}

std::string dump_registration::dump_all() {
  std::vector<task_tree> trees;
  {
    const std::lock_guard lock{roots_mutex};
    const freeze stillness;
    sightings seen = stillness.workers();
    for (const dump_registration& each : all_) {
      each.root_->inherited().home->list_queued(seen.ready);
    }
    census count{std::move(seen)};
    for (const dump_registration& each : all_) {
      trees.push_back(count.below(*each.root_));
    }
  }
  // Finding names is slow, so the workers are not made to wait for it.
  std::string text = trees.empty() ? "no runtime\n" : "";
  for (std::size_t i = 0; i < trees.size(); ++i) {
    text += fmt::format("{}runtime {}: {}", i == 0 ? "" : "\n", i + 1, trees[i].render());
  }
  return text;
}

std::string dump_tasks_at_rest(group& root) {
  sightings seen;
  root.inherited().home->list_queued(seen.ready);
  return census{std::move(seen)}.below(root).render();
}

}  // namespace detail

std::string dump_tasks() {
  return detail::is_simulated() ? detail::dump_simulation() : detail::dump_registration::dump_all();
}

}  // namespace whorl
