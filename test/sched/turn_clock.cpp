#include "sched/turn_clock.hpp"

#include "support/catch.hpp"

namespace whorl::detail {
namespace {

using namespace std::chrono_literals;
using rivals = turn_clock::rivals;

constexpr auto one_stretch = turn_clock::chore_interval;

/// Spends whole budgets on awaits that cost `each`, with nothing waiting, until the size is stable.
turn_clock settled_at(clock::duration each) {
  turn_clock turns;
  for (int i = 0; i < 20; ++i) {
    REQUIRE_FALSE(turns.end_stretch({.lasted = turns.budget() * each}, rivals::none));
  }
  return turns;
}

TEST_CASE("a budget comes to last one chore interval, within its limits") {
  CHECK(settled_at(100ns).budget() == one_stretch / 100ns);
  CHECK(settled_at(1ns).budget() == turn_clock::largest_budget);
  CHECK(settled_at(1s).budget() == 1);
}

TEST_CASE("a stretch that the monitor cuts short is measured by what it spent") {
  turn_clock turns = settled_at(100ns);
  CHECK(turns.end_stretch({.lasted = 10 * one_stretch, .unspent = turns.budget() - 50},
                          rivals::some));
  CHECK(turns.budget() == 5);
}

TEST_CASE("a turn gives way after a whole stretch, but only if something waits") {
  turn_clock turns = settled_at(100ns);
  CHECK_FALSE(turns.end_stretch({.lasted = one_stretch}, rivals::none));
  CHECK(turns.end_stretch({.lasted = one_stretch}, rivals::some));
}

TEST_CASE("a budget that was too small ends no turn, unless it is the largest") {
  CHECK_FALSE(settled_at(100ns).end_stretch({.lasted = 1us}, rivals::some));
  CHECK(settled_at(1ns).end_stretch({.lasted = 1us}, rivals::some));
}

TEST_CASE("a new turn gets one whole stretch, unless it may have caused a delay") {
  turn_clock turns = settled_at(100ns);
  turns.begin_turn();
  CHECK_FALSE(turns.end_stretch({.lasted = 1us}, rivals::some));
  CHECK_FALSE(turns.end_stretch({.lasted = one_stretch}, rivals::some));
  CHECK(turns.end_stretch({.lasted = one_stretch}, rivals::some));
  turns.begin_turn();
  CHECK(turns.end_stretch({.lasted = 1ms}, rivals::some));
}

TEST_CASE("a task that has never waited gets a few awaits even after a delay, and only once") {
  turn_clock turns = settled_at(100ns);
  turns.begin_turn();
  CHECK_FALSE(turns.end_stretch({.lasted = 1s, .is_in_fresh_task = true}, rivals::some));
  CHECK(turns.budget() == turn_clock::fresh_budget);
  CHECK(turns.end_stretch({.lasted = 1s, .is_in_fresh_task = true}, rivals::some));
}

TEST_CASE("computations that wait only for each other take long turns") {
  turn_clock turns = settled_at(100ns);
  turns.begin_turn();
  int stretches = 1;
  while (stretches < 1000 && !turns.end_stretch({.lasted = one_stretch}, rivals::only_bundles)) {
    ++stretches;
  }
  CHECK(stretches == turn_clock::long_turn / one_stretch);
}

}  // namespace
}  // namespace whorl::detail
