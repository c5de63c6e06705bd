#include <whorl/sched/fork_deque.hpp>

#include "sched/run_queue.hpp"
#include "support/catch.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <random>
#include <thread>
#include <vector>

namespace whorl::detail {
namespace {

struct tallied_job : job {
  tallied_job() : job{step::resume} {}
  /// Not atomic: ThreadSanitizer checks that a queue hands a job over properly.
  int runs = 0;
};

void tally(job* taken) {
  if (taken != nullptr) {
    ++static_cast<tallied_job*>(taken)->runs;
  }
}

bool each_ran_once(const std::vector<tallied_job>& jobs) {
  return std::ranges::all_of(jobs, [](const tallied_job& one) { return one.runs == 1; });
}

struct quiet_owner final : fork_deque::observer {
  void forks_published() noexcept override { ++publications; }
  void fork_evicted(job& oldest) noexcept override { tally(&oldest); }
  int publications = 0;
};

std::jthread repeatedly(auto step) {
  return std::jthread{[step](const std::stop_token& stop) mutable {
    while (!stop.stop_requested()) {
      step();
    }
  }};
}

TEST_CASE("a deque publishes only when thieves have nothing, oldest first") {
  quiet_owner owner;
  fork_deque forks{owner, fork_deque::thieves::some, 4};
  std::vector<tallied_job> jobs(10);
  for (tallied_job& added : jobs) {
    forks.push(added);
  }
  CHECK(owner.publications == 1);
  CHECK(forks.steal() == jobs.data());
  CHECK(forks.steal() == nullptr);
  CHECK(forks.publish_for_owner());
  CHECK(forks.steal() == &jobs[1]);
  for (std::size_t i = 9; i > 1; --i) {
    CHECK(forks.pop() == &jobs[i]);
  }
  CHECK(forks.pop() == nullptr);
  CHECK_FALSE(forks.take_back());
}

TEST_CASE("a deque grows as often as one push needs") {
  quiet_owner owner;
  fork_deque forks{owner, fork_deque::thieves::none, 2};
  std::vector<tallied_job> jobs(5);
  forks.push(std::array<job*, 5>{jobs.data(), &jobs[1], &jobs[2], &jobs[3], &jobs[4]});
  while (job* const taken = forks.pop()) {
    tally(taken);
  }
  CHECK(each_ran_once(jobs));
}

TEST_CASE("a deque hands each job out once, while it grows, is robbed and is published for") {
  quiet_owner owner;
  std::minstd_rand random{GENERATE(1U, 2U, 3U)};
  fork_deque forks{owner, fork_deque::thieves::some, 4};
  std::vector<tallied_job> jobs(100'000);
  {
    const std::jthread thief = repeatedly([&] { tally(forks.steal()); });
    const std::jthread monitor = repeatedly([&] {
      forks.publish_for_owner();
      tally(forks.steal());
    });
    for (auto next = jobs.begin(); next != jobs.end();) {
      for (auto pushes = random() % 9; pushes != 0 && next != jobs.end(); --pushes) {
        forks.push(*next++);
      }
      for (auto pops = random() % 9; pops != 0; --pops) {
        tally(forks.pop());
      }
    }
    while (!forks.empty()) {
      tally(forks.pop());
    }
  }
  CHECK(each_ran_once(jobs));
}

TEST_CASE("a run queue gives back the room of a burst as it drains, and keeps its order") {
  run_queue queue{true};
  std::vector<tallied_job> jobs(10 * run_queue::large_capacity);
  REQUIRE(std::ranges::all_of(jobs, [&](job& added) { return queue.push(added); }));
  CHECK(std::ranges::all_of(jobs, [&](job& next) {
    queue.trim();
    return queue.pop() == &next;
  }));
  CHECK(queue.capacity() <= run_queue::large_capacity);
}

TEST_CASE("a deque's last job goes to its owner or to a thief, and never to both") {
  quiet_owner owner;
  fork_deque forks{owner, fork_deque::thieves::some, 4};
  tallied_job only;
  int pushed = 0;
  int popped = 0;
  int stolen = 0;
  {
    const std::jthread thief =
        repeatedly([&] { stolen += static_cast<int>(forks.steal() != nullptr); });
    using steady = std::chrono::steady_clock;
    for (const auto end = steady::now() + std::chrono::milliseconds{100}; steady::now() < end;) {
      forks.push(only);
      ++pushed;
      popped += static_cast<int>(forks.pop() != nullptr);
    }
  }
  CHECK(popped + stolen == pushed);
}

TEST_CASE("a run queue is first in, first out, and hands each job out once") {
  std::minstd_rand random{GENERATE(1U, 2U, 3U)};
  run_queue queue{true, 4};
  std::vector<tallied_job> jobs(100'000);
  bool in_order = true;
  {
    const auto rob = [&] {
      std::array<job*, 3> loot{};
      std::ranges::for_each(queue.steal(loot), tally);
    };
    const std::jthread thief = repeatedly(rob);
    const std::jthread other_thief = repeatedly(rob);
    const job* last = nullptr;
    for (auto next = jobs.begin(); next != jobs.end() || queue.size() != 0;) {
      for (auto pushes = random() % 600; pushes != 0 && next != jobs.end(); --pushes) {
        in_order &= queue.push(*next++);
      }
      for (auto pops = random() % 600; pops != 0; --pops) {
        job* const taken = queue.pop();
        in_order &= taken == nullptr || std::less<const job*>{}(std::exchange(last, taken), taken);
        tally(taken);
      }
      queue.shrink();
    }
  }
  CHECK(in_order);
  CHECK(each_ran_once(jobs));
}

}  // namespace
}  // namespace whorl::detail
