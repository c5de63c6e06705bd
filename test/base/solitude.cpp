#include <whorl/base/frugal_atomic.hpp>
#include <whorl/base/solitude.hpp>

#include "support/catch.hpp"

#include <atomic>
#include <chrono>
#include <thread>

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

}  // namespace
}  // namespace whorl::detail
