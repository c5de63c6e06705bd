// The activities that have parts.

#include <whorl/core/maybe_ready.hpp>
#include <whorl/scope/for_each.hpp>
#include <whorl/scope/race.hpp>
#include <whorl/scope/scope.hpp>
#include <whorl/scope/shield.hpp>
#include <whorl/scope/when_all.hpp>
#include <whorl/scope/with_priority.hpp>
#include <whorl/time/deadline.hpp>
#include <whorl/time/timeout.hpp>

#include "stress/plan.hpp"

#include <algorithm>
#include <vector>

namespace whorl::stress {
namespace {

/// If `is_one_enough`, the end of any one dooms the rest, so all but one are.
std::vector<task<receipt>> entrants_of(plan& self, bool is_one_enough) {
  const std::size_t count = 1 + self.below(4);
  const std::size_t sure_to_end = self.below(count);
  std::vector<task<receipt>> entrants;
  for (std::size_t i = 0; i < count; ++i) {
    const bool is_doomed = self.is_doomed() || (is_one_enough && i != sure_to_end);
    entrants.push_back(follow(self.part(i, count).doomed(is_doomed)));
  }
  return entrants;
}

void check_contest(const plan& self, const race_result<std::vector<std::optional<receipt>>>& won) {
  require(won.values[won.winner].has_value(), "a winner has a value");
  for (std::size_t i = 0; i < won.values.size(); ++i) {
    if (won.values[i]) {
      self.check_receipt(*won.values[i], i);
    }
  }
}

task<> read_handle(plan& self, handle<receipt>& child, std::size_t index) {
  const result<receipt> ended = co_await as_result(child);
  if (ended) {
    self.check_receipt(*ended, index);
  } else {
    require(ended.error() == std::errc::operation_canceled, ended.error().message().c_str());
  }
}

/// Spawns children, and then cancels, awaits or drops each.
task<> manage_children(plan& self, scope& children) {
  const std::size_t count = 1 + self.below(self.one_in(4) ? 12 : 4);
  const bool cancels_all = self.one_in(4);
  const std::size_t victim = self.below(2 * count);
  std::vector<handle<receipt>> handles;
  for (std::size_t i = 0; i < count; ++i) {
    const bool is_doomed = self.is_doomed() || cancels_all || i == victim;
    handles.push_back(children.spawn(follow, self.part(i, count).doomed(is_doomed)));
  }
  co_await dawdle(self);
  if (cancels_all) {
    children.cancel();
  } else if (victim < count) {
    handles[victim].cancel();
  }
  for (std::size_t i = 0; i < count; ++i) {
    try {
      if (self.one_in(3)) {
        co_await read_handle(self, handles[i], i);
      } else if (self.one_in(2)) {
        co_await within_a_moment(self, read_handle(self, handles[i], i));
      }
    } catch (const planned_error&) {  // NOLINT(bugprone-empty-catch): the scope has it too.
    }
  }
}

task<receipt> follow_shielded(plan self) {
  try {
    co_return co_await follow(std::move(self));
  } catch (const cancelled&) {
    require(false, "cancellation does not pass a shield");
    throw;
  }
}

task<> follow_doomed_part(plan& self) {
  const receipt given = co_await follow(self.part().doomed());
  self.check_receipt(given);
}

/// Gives the part's receipt, now and then without following it.
maybe_ready<receipt> follow_or_skip(plan part) {
  if (part.seed() % 3 != 0) {
    return part.seed();
  }
  return follow(std::move(part));
}

/// Two children ask for the deadline, perhaps at once, and perhaps before it has been dated.
task<> follow_under_deadline(plan& self) {
  const auto ask = [] { return current_deadline(); };
  const auto given = co_await when_all(follow_part(self), ask, ask);
  require(std::get<1>(given) > clock::time_point{} && std::get<1>(given) == std::get<2>(given),
          "all who ask are given one deadline");
}

task<> submit_to(runtime& target, plan& self, std::size_t fuel) {
  handle<receipt> submitted = target.submit(follow, self.offshoot(fuel));
  if (!self.one_in(3)) {
    co_await read_handle(self, submitted, 0);
  }
}

}  // namespace

task<> in_sequence(plan& self) {
  const std::size_t count = 2 + self.below(3);
  for (std::size_t i = 0; i < count; ++i) {
    co_await follow_part(self, i, count);
  }
}

task<> join_fixed(plan& self) {
  const auto given =
      co_await when_all(follow(self.part(0, 3)), follow(self.part(1, 3)), follow(self.part(2, 3)));
  self.check_receipt(std::get<0>(given), 0);
  self.check_receipt(std::get<1>(given), 1);
  self.check_receipt(std::get<2>(given), 2);
}

task<> join_range(plan& self) {
  const std::size_t count = self.below(12);
  const auto make = [&](std::size_t index) { return follow(self.part(index, count)); };
  const std::vector<receipt> given = co_await when_all(count, make);
  require(given.size() == count, "a join gives a result for each child");
  for (std::size_t i = 0; i < count; ++i) {
    self.check_receipt(given[i], i);
  }
}

task<> join_frameless(plan& self) {
  const auto plain = [&] {
    plan part = self.part(1, 3);
    if (part.one_in(8)) {
      self.shared().errors.raise();
    }
    return part.seed();
  };
  const auto lazy = [&] { return follow(self.part(2, 3)); };
  const auto given = co_await when_all(follow_or_skip(self.part(0, 3)), plain, lazy,
                                       follow_or_skip(self.part(3, 3)));
  self.check_receipt(std::get<0>(given), 0);
  self.check_receipt(std::get<1>(given), 1);
  self.check_receipt(std::get<2>(given), 2);
  self.check_receipt(std::get<3>(given), 3);
}

task<> join_partly_ready(plan& self) {
  const std::size_t count = self.below(24);
  const auto make = [&](std::size_t index) {
    return follow_or_skip(self.part(index, count / 2 + 1));
  };
  const std::vector<receipt> given = co_await when_all(count, make);
  for (std::size_t i = 0; i < count; ++i) {
    self.check_receipt(given.at(i), i);
  }
}

task<> work_through(plan& self) {
  std::vector<int> visits(self.below(12));
  const auto visit = [&](int& count) {
    ++count;
    return follow_part(self, static_cast<std::size_t>(&count - visits.data()), visits.size());
  };
  co_await for_each(visits, 1 + self.below(4), visit);
  require(std::ranges::count(visits, 1) == std::ssize(visits), "each item is handled once");
}

task<> hold_race(plan& self) {
  const auto won = co_await race(entrants_of(self, true));
  check_contest(self, won);
}

task<> hold_first_ok(plan& self) {
  const auto won = co_await first_ok(entrants_of(self, false));
  check_contest(self, won);
  for (const std::exception_ptr& error : won.errors) {
    if (error) {
      self.shared().errors.arrived(error);
    }
  }
}

task<> open_scope(plan& self) {
  const auto body = [&](scope& children) { return manage_children(self, children); };
  const auto note = [&](const std::exception_ptr& error) { self.shared().errors.arrived(error); };
  if (self.one_in(2)) {
    co_await with_supervisor(note, body);
  } else {
    co_await with_scope(body);
  }
}

task<> time_out(plan& self) {
  co_await within_a_moment(self, follow_doomed_part(self));
}

task<> limit_generously(plan& self) {
  co_await with_timeout(std::chrono::hours{1}, follow_under_deadline(self));
}

task<> raise_shield(plan& self) {
  const receipt given = co_await shield(follow_shielded(self.part().doomed(false)));
  self.check_receipt(given);
}

task<> change_priority(plan& self) {
  const priority level =
      self.one_of(std::array{priority::high, priority::normal, priority::background});
  co_await with_priority(level, follow_part(self));
}

task<> catch_errors(plan& self) {
  try {
    co_await follow_part(self);
  } catch (const planned_error& error) {
    self.shared().errors.arrived(error);
  }
}

task<> submit_inside(plan& self) {
  return submit_to(*self.shared().host, self, self.fuel() / 2);
}

// The neighbour gets no fuel for parts, so it submits nothing to a host that may have shut down.
task<> visit_neighbour(plan& self) {
  runtime* const neighbour = self.shared().neighbour;
  return neighbour != nullptr ? submit_to(*neighbour, self, 1) : follow_part(self);
}

}  // namespace whorl::stress
