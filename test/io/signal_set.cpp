#include <whorl/io/signal_set.hpp>

#include "support/support.hpp"

#include <unistd.h>

#include <csignal>

namespace whorl::test {
namespace {

TEST_CASE("signals are kept until they are awaited, and reach every set that has them") {
  io::signal_set both{SIGUSR1, SIGUSR2};
  io::signal_set second{SIGUSR2};
  std::raise(SIGUSR1);
  runtime rt{each_worker_count()};
  CHECK(rt.block_on(both.wait()) == SIGUSR1);
  CHECK(rt.block_on(as_result(with_timeout(1ms, second.wait()))).error() == std::errc::timed_out);

  const auto send_later = []() -> task<> {
    co_await sleep_for(1ms);
    ::kill(::getpid(), SIGUSR2);
  };
  const auto got = rt.block_on(when_all(both.wait(), second.wait(), send_later()));
  CHECK(std::get<0>(got) == SIGUSR2);
  CHECK(std::get<1>(got) == SIGUSR2);
}

TEST_CASE("the last set to go puts a signal's earlier handling back") {
  std::signal(SIGUSR1, SIG_IGN);
  {
    io::signal_set outer{SIGUSR1};
    std::ignore = io::signal_set{SIGUSR1};
    std::raise(SIGUSR1);
    CHECK(run(outer.wait()) == SIGUSR1);
  }
  CHECK(std::signal(SIGUSR1, SIG_DFL) == SIG_IGN);
}

TEST_CASE("an assigned set gives up its own signals, and takes the other's with their arrivals") {
  std::signal(SIGUSR1, SIG_IGN);
  io::signal_set set{SIGUSR1};
  io::signal_set other{SIGUSR2};
  std::raise(SIGUSR2);
  set = std::move(other);
  CHECK(std::signal(SIGUSR1, SIG_DFL) == SIG_IGN);
  CHECK(run(set.wait()) == SIGUSR2);
}

TEST_CASE("a signal that cannot be awaited is refused by number") {
  const int number = GENERATE(SIGKILL, SIGSEGV, 0, -1, 1000);
  CHECK_THROWS_WITH(io::signal_set{number}, mentions("signal " + std::to_string(number)));
}

}  // namespace
}  // namespace whorl::test
