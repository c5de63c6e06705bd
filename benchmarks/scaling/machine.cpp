#include "machine.hpp"

#include <whorl/base/contract.hpp>
#include <whorl/base/random.hpp>

#include "caches.hpp"

#include <semaphore.h>

#include <algorithm>
#include <deque>
#include <utility>

namespace scaling::machine {

using whorl::clock;

struct core {
  core(std::size_t place, clock::time_point start) : number{place}, time{start} {
    ::sem_init(&may_run, 0, 0);
  }

  std::size_t number;
  /// While the core sleeps, this is when it will wake.
  clock::time_point time;
  sem_t may_run{};
};

namespace {

using namespace std::chrono_literals;

constexpr clock::duration local_access = 1ns;
constexpr clock::duration remote_access = 50ns;
constexpr clock::duration wake_up_call = 2us;
constexpr clock::duration waking = 20us;

/// How far a core may get ahead of the others.
constexpr clock::duration lead = 100ns;

// Only the core that runs touches these.
std::deque<core> cores;
caches memory;
counts counted;
clock::time_point end_of_turn;

thread_local core* this_core = nullptr;

/// Keeps the machine from counting its own accesses: the linker may have given it the instrumented
/// copy of a template.
class off_the_record {
 public:
  off_the_record() = default;
  off_the_record(const off_the_record&) = delete;
  off_the_record& operator=(const off_the_record&) = delete;
  ~off_the_record() { this_core = self; }

  core* const self = [] {
    core* const present = this_core;
    this_core = nullptr;
    return present;
  }();
};

void await_turn(core& self) {
  while (::sem_wait(&self.may_run) != 0) {
  }
}

void let_the_slowest_run(core& self) {
  core& slowest = *std::ranges::min_element(cores, {}, &core::time);
  whorl::detail::invariant(slowest.time != clock::time_point::max(), "all cores sleep for ever");
  clock::time_point next = clock::time_point::max();
  for (const core& other : cores) {
    next = &other != &slowest ? std::min(next, other.time) : next;
  }
  end_of_turn = whorl::detail::later_by(next, lead);
  if (&slowest != &self) {
    ::sem_post(&slowest.may_run);
    await_turn(self);
  }
}

void advance(core& self, clock::duration time) {
  self.time += time;
  if (self.time > end_of_turn) {
    let_the_slowest_run(self);
  }
}

}  // namespace

void switch_on() {
  this_core = &cores.emplace_back(0, clock::time_point{1s});
}

std::thread add_core(std::function<void()> body) {
  const off_the_record here;
  whorl::detail::invariant(cores.size() < most_cores, "the modelled machine has no more cores");
  core& added = cores.emplace_back(cores.size(), here.self->time);
  end_of_turn = std::min(end_of_turn, added.time);
  return std::thread{[&added, body = std::move(body)] {
    await_turn(added);
    whorl::detail::seed_random(added.number);
    this_core = &added;
    body();
  }};
}

counts take_counts() {
  const off_the_record here;
  counted.writes_to_hottest_line = memory.writes_to_hottest_line();
  memory.forget_writes();
  return std::exchange(counted, {});
}

void count_steal_attempt() {
  ++counted.steal_attempts;
}

void touch(const volatile void* address, access kind, const void* code) {
  const off_the_record here;
  if (here.self == nullptr) {
    return;
  }
  advance(*here.self, local_access);
  const auto place = reinterpret_cast<std::uintptr_t>(address);
  if (kind == access::read && memory.read(here.self->number, place)) {
    ++counted.remote_reads;
    here.self->time += remote_access;
  } else if (kind == access::write && memory.write(here.self->number, place)) {
    ++counted.shared_writes;
    ++counted.writers[reinterpret_cast<std::uintptr_t>(code)];
    here.self->time += remote_access;
  }
}

clock::time_point now() {
  return this_core->time;
}

int core_number() {
  return static_cast<int>(this_core->number);
}

void spend(clock::duration time) {
  const off_the_record here;
  advance(*here.self, time);
}

void bed::sleep_until(clock::time_point deadline) {
  const off_the_record here;
  if (!is_woken_ && deadline > here.self->time) {
    sleeper_ = here.self;
    sleeper_->time = deadline;
    let_the_slowest_run(*sleeper_);
    sleeper_ = nullptr;
  }
  is_woken_ = false;
}

void bed::wake() {
  const off_the_record here;
  if (!std::exchange(is_woken_, true) && sleeper_ != nullptr) {
    ++counted.wake_ups;
    sleeper_->time = std::min(sleeper_->time, here.self->time + waking);
    end_of_turn = std::min(end_of_turn, sleeper_->time);
    advance(*here.self, wake_up_call);
  }
}

}  // namespace scaling::machine
