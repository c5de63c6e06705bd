#include "inspect/freeze.hpp"

#include <whorl/sched/fork_deque.hpp>

#include "core/worker_registration.hpp"
#include "inspect/probe.hpp"

#include <array>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <new>
#include <thread>
#include <unordered_set>

namespace whorl::detail {
namespace {

/// Several time slices, so that a worker that is merely off its processor still arrives.
constexpr std::chrono::milliseconds patience{50};

constexpr std::chrono::microseconds between_looks{500};

struct meeting {
  std::mutex mutex;
  std::condition_variable thawed;
  std::atomic<bool> is_on{false};
  std::uint64_t thaws = 0;
  std::unordered_set<const thread_context*> present;
  sightings said;
};

meeting& the_meeting() {
  // Never destroyed: workers may outlive this file's statics. Not on the heap: nothing here may
  // throw.
  alignas(meeting) static std::array<std::byte, sizeof(meeting)> room;
  static meeting& only = *::new (room.data()) meeting;
  return only;
}

/// Adds what this worker holds, with the meeting's lock held.
void check_in(meeting& at, job* in_hand) {
  if (in_hand != nullptr) {
    at.said.ready.push_back(in_hand);
  } else {
    at.said.running.push_back(look_at_this_thread());
  }
  if (context.successor != nullptr) {
    at.said.ready.push_back(context.successor);
  }
  context.forks->list(at.said.ready);
  at.present.insert(&context);
}

bool is_straggling(const meeting& at, const thread_context& worker) noexcept {
  return worker.entered.load(std::memory_order_relaxed) != nullptr && !at.present.contains(&worker);
}

}  // namespace

freeze::freeze() noexcept {
  the_meeting().is_on = true;
  probe::switch_on();
  worker_registration::raise_attention_everywhere();
}

freeze::~freeze() {
  meeting& at = the_meeting();
  probe::switch_off();
  const std::lock_guard lock{at.mutex};
  at.is_on = false;
  ++at.thaws;
  at.present.clear();
  at.said = {};
  at.thawed.notify_all();
}

sightings freeze::workers() const {
  meeting& at = the_meeting();
  std::unique_lock lock{at.mutex};
  if (context.hooks != nullptr) {
    check_in(at, nullptr);
  }
  // The real clock, even in a simulation.
  const auto give_up = std::chrono::steady_clock::now() + patience;
  // A worker that is between two steps looks idle, so there is at least one pause.
  for (bool is_anyone_due = true; is_anyone_due && std::chrono::steady_clock::now() < give_up;) {
    lock.unlock();
    std::this_thread::sleep_for(between_looks);
    lock.lock();
    is_anyone_due = false;
    worker_registration::for_each([&](const thread_context& worker) {
      is_anyone_due = is_anyone_due || is_straggling(at, worker);
    });
  }
  sightings seen = at.said;
  worker_registration::for_each([&](const thread_context& worker) {
    if (is_straggling(at, worker)) {
      seen.running.push_back(look_at(worker));
    }
  });
  return seen;
}

bool freeze::is_on() noexcept {
  return the_meeting().is_on;
}

void freeze::stop_if_on(job* in_hand) noexcept {
  meeting& at = the_meeting();
  if (context.hooks == nullptr || !at.is_on) {
    return;
  }
  std::unique_lock lock{at.mutex};
  if (!at.is_on) {
    return;
  }
  try {
    check_in(at, in_hand);
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): it passes for a straggler.
  }
  // If the next freeze is on by then, the worker goes as far as its next gate, like any straggler.
  // So dumps in a loop cannot stop the program for good.
  at.thawed.wait(lock, [&at, before = at.thaws] { return at.thaws != before; });
}

}  // namespace whorl::detail
