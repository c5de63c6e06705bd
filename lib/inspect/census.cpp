#include "inspect/census.hpp"

#include <whorl/sched/timer.hpp>

#include "sched/fork_bundle.hpp"

#include <optional>
#include <utility>

namespace whorl::detail {
namespace {

using task_state = task_tree::state;

template <class Map>
auto* find_in(Map& map, const typename Map::key_type& key) {
  const auto found = map.find(key);
  return found != map.end() ? &found->second : nullptr;
}

}  // namespace

census::census(sightings seen) : running_{std::move(seen.running)} {
  pinned_.reserve(seen.ready.size());
  // By index: bundles add to it.
  for (std::size_t i = 0; i < seen.ready.size(); ++i) {
    job& ready = *seen.ready[i];
    if (ready.next_step != job::step::unbundle) {
      pin(static_cast<fiber&>(ready));
    } else {
      static_cast<fork_bundle&>(ready).contents().list(seen.ready);
    }
  }
  for (const running_task& task : running_) {
    entered_.emplace(task.entered, &task);
    nested_.insert(task.nested.begin(), task.nested.end());
  }
}

void census::pin(fiber& ready) {
  pinned how{.is_ready = true};
  for (fiber* member = &ready; member != nullptr && pinned_.try_emplace(member, how).second;
       member = how.awaited->owner()) {
    how = {.awaited = &member->parent()};
    pinned_members_[how.awaited].push_back(member);
  }
}

census::reading_of_fiber census::read(fiber& member, task_tree::chain_id outer) {
  const anatomy::wait_state wait = anatomy::wait_of(member);
  const pinned* const held = find_in(pinned_, &member);
  const group& parent = member.parent();
  reading_of_fiber seen{.like = {.is_cancelling = wait.is_cancelled || parent.is_cancelled()},
                        .deadline = deadline_of(parent.inherited().limit),
                        .awaited = held != nullptr ? held->awaited : nullptr};
  if (wait.waiting_on != nullptr) {
    seen.awaited = anatomy::as_group(*wait.waiting_on);
  }

  scratch_.clear();
  const address key = address_of(&member);
  if (held != nullptr && held->is_ready) {
    append_ready(scratch_, member);
  } else if (wait.is_parked) {
    seen.like.is = task_state::waiting;
    seen.like.waits_for = tree_.keep(wait.waiting_on->describe());
    append_frames(scratch_, address_of(member.resume_point()), reading::direct);
  } else if (const auto* const running = find_in(entered_, key)) {
    seen.like.is = task_state::running;
    scratch_ = (*running)->frames;
  } else if (nested_.contains(key) || seen.awaited != nullptr) {
    seen.like.is = task_state::running;
  } else {
    // It has been woken since the queues were listed, and nothing says that it cannot run.
    const address frame = read_word(key + whorl_memory_layout.fiber_resume_point, reading::guarded);
    append_frames(scratch_, frame, reading::guarded);
  }
  seen.like.frames = tree_.extend(outer, scratch_);
  return seen;
}

census::reading_of_fiber census::read(const running_task& member, const group& parent,
                                      task_tree::chain_id outer) {
  return {.like = {.frames = tree_.extend(outer, member.frames),
                   .is = task_state::running,
                   .is_cancelling = parent.is_cancelled()},
          .deadline = deadline_of(parent.inherited().limit)};
}

void census::read_members(reading_of_fiber& task) {
  group& parent = *std::exchange(task.awaited, nullptr);
  std::optional<reading_of_fiber> inner;
  const auto take = [&](const auto& read_inside, bool is_part_of_task) {
    if (is_part_of_task && !inner) {
      inner = read_inside(task.like.frames);
    } else {
      due_.push_back(read_inside(task_tree::no_frames));
    }
  };

  std::unordered_set<address> running_and_taken;
  const auto take_fiber = [&](fiber& member) {
    const address key = address_of(&member);
    if (entered_.contains(key)) {
      running_and_taken.insert(key);
    }
    take([&](task_tree::chain_id outer) { return read(member, outer); },
         anatomy::role_of(member) == fiber::role::enclosed || nested_.contains(key));
  };
  anatomy::for_each_linked(parent, [&](fiber& member) {
    if (!pinned_.contains(&member)) {
      take_fiber(member);
    }
  });
  if (const auto* const members = find_in(pinned_members_, &parent)) {
    for (fiber* const member : *members) {
      take_fiber(*member);
    }
  }
  // A fiber that runs without having waited is in no list.
  for (const running_task& member : running_) {
    if (member.parent == address_of(&parent) && !running_and_taken.contains(member.entered)) {
      take([&](task_tree::chain_id outer) { return read(member, parent, outer); },
           member.is_enclosed);
    }
  }

  if (inner) {
    inner->like.is_cancelling = inner->like.is_cancelling || task.like.is_cancelling;
    inner->parent = task.parent;
    task = *inner;
  }
}

task_tree census::below(group& root) {
  reading_of_fiber top{.like = {}, .deadline = {}, .awaited = &root};
  read_members(top);
  // A level at a time, which needs no recursion and keeps tasks in the order of their groups.
  while (!due_.empty()) {
    for (reading_of_fiber& task : std::exchange(due_, {})) {
      const std::size_t first_child = due_.size();
      while (task.awaited != nullptr) {
        read_members(task);
      }
      task.like.has_deadline = task.deadline != clock::time_point::max();
      const task_tree::node_id id = tree_.add(task.parent, task.like, task.deadline);
      for (std::size_t i = first_child; i < due_.size(); ++i) {
        due_[i].parent = id;
      }
    }
  }
  return std::exchange(tree_, {});
}

}  // namespace whorl::detail
