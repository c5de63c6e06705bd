#include <whorl/base/frugal_atomic.hpp>
#include <whorl/base/solitude.hpp>

#include "support/catch.hpp"

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <thread>
#include <utility>

namespace whorl::detail {
namespace {

bool is_alone() {
  return solitude::section{}.is_alone();
}

void seek_until_alone() {
  solitude::seek();
  while (!is_alone()) {
  }
}

/// Runs in the middle of a `fork`, after any handlers of whorl's, since it is registered earlier.
void (*before_fork)() = [] {};

[[gnu::constructor(101)]] void register_fork_handler() {
  ::pthread_atfork([] { before_fork(); }, nullptr, nullptr);
}

TEST_CASE("a thread is alone until another does a frugal operation") {
  frugal_atomic<unsigned> count{0};
  std::jthread{[&] {
    seek_until_alone();
    count.fetch_add(1);
    std::jthread{[] {}}.join();
    count.fetch_add(is_alone() ? 10 : 0);
    std::jthread{[&] { count.fetch_add(100); }}.join();
    count.fetch_add(is_alone() ? 0 : 1'000);
  }}.join();
  CHECK(count.load() == 1'111);
}

TEST_CASE("no update is lost when a thread arrives in the middle of a lone thread's") {
  constexpr unsigned visits = 200;
  frugal_atomic<unsigned> count{0};
  std::atomic<unsigned> invited{0};
  std::jthread visitor{[&] {
    for (unsigned done = 0; done < visits; ++done) {
      invited.wait(done);
      count.fetch_add(1);
    }
  }};
  std::jthread{[&] {
    for (unsigned round = 1; round <= visits; ++round) {
      seek_until_alone();
      count.update([&](unsigned before) {
        invited = round;
        invited.notify_one();
        std::this_thread::sleep_for(std::chrono::microseconds{100});
        return before + 1;
      });
      while (is_alone()) {
        std::this_thread::yield();
      }
    }
  }}.join();
  visitor.join();
  CHECK(count.load() == 2 * visits);
}

TEST_CASE("a thread's last destructors do not keep others from being alone afterwards") {
  static frugal_atomic<unsigned> count{0};
  struct farewell {
    ~farewell() { count.fetch_add(1); }
  };
  std::jthread{[] {
    static thread_local const farewell destroyed_last;
    count.fetch_add(1);
  }}.join();
  std::jthread{seek_until_alone}.join();
  CHECK(count.load() == 2);
}

TEST_CASE("a thread that first comes from the destructor of a key is forgotten when it ends") {
  frugal_atomic<unsigned> count{0};
  pthread_key_t key{};
  REQUIRE(::pthread_key_create(&key, [](void* counter) {
            static_cast<frugal_atomic<unsigned>*>(counter)->fetch_add(1);
          }) == 0);
  // Each thread is given the stack and the thread-local storage of the one before.
  for (int round = 0; round < 3; ++round) {
    std::jthread{[&] { ::pthread_setspecific(key, &count); }}.join();
    std::jthread{seek_until_alone}.join();
  }
  ::pthread_key_delete(key);
  CHECK(count.load() == 3);
}

TEST_CASE("a fork may wait for a thread that is new to whorl, and its child has no lone thread") {
  static frugal_atomic<unsigned> count{0};
  static std::atomic<int> stage{0};
  const auto await_stage = [](int wanted) {
    while (stage != wanted) {
      std::this_thread::yield();
    }
  };
  const std::jthread lone{[&] {
    await_stage(1);
    seek_until_alone();
    const solitude::section held;
    stage = 2;
    await_stage(3);
  }};
  const auto usual = std::exchange(before_fork, [] {
    for (stage = 1; stage != 2;) {
      std::this_thread::yield();
    }
  });
  const pid_t child = ::fork();
  if (child == 0) {
    ::_exit(static_cast<int>(count.fetch_add(1)));
  }
  before_fork = usual;
  stage = 3;
  int status = -1;
  ::waitpid(child, &status, 0);
  CHECK(status == 0);
}

}  // namespace
}  // namespace whorl::detail
