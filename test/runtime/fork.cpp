#include <whorl/inspect/dump.hpp>
#include <whorl/net/unix_socket.hpp>
#include <whorl/runtime/serial_executor.hpp>
#include <whorl/sched/blocking.hpp>
#include <whorl/sync/event.hpp>

#include "support/support.hpp"
#include "support/threads.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <functional>
#include <optional>
#include <string>
#include <utility>

namespace whorl::test {
namespace {

/// Sends a byte to and fro between two sockets, beside timers, until `stop` is set. Gives whether
/// all arrived as sent.
task<bool> keep_talking(std::atomic<int>& trips, const event& stop) {
  auto ends = net::unix_stream::pair();
  while (!stop.is_set()) {
    const std::string sent = std::to_string(trips % 10);
    const auto all =
        co_await when_all(ends.second.receive(), ends.first.write_all(sent), sleep_for(50us));
    if (std::get<0>(all).text() != sent) {
      co_return false;
    }
    ++trips;
  }
  co_return true;
}

/// A runtime with I/O and timers under way.
class busy_parent {
 public:
  busy_parent() { make_progress(); }

  [[nodiscard]] bool is_unharmed() {
    make_progress();
    stop.set();
    return talk.get();
  }

  std::atomic<int> trips{0};
  event stop;
  std::optional<runtime> rt{std::in_place, each_worker_count()};
  handle<bool> talk = rt->submit(keep_talking, std::ref(trips), std::cref(stop));

 private:
  void make_progress() const {
    block_until([this, wanted = trips + 5] { return trips >= wanted || talk.is_ready(); });
  }
};

int status_of(pid_t child) {
  int status = -1;
  ::waitpid(child, &status, 0);
  return status;
}

TEST_CASE("every use of a runtime in the child of a fork aborts it, and the parent is unharmed") {
  event never;
  busy_parent parent;
  runtime& rt = *parent.rt;
  const handle<> sleeper = rt.submit([&] { return never.wait(); });
  block_until([&] { return dump_tasks().find("an event") != std::string::npos; });

  const std::array<std::function<void()>, 13> uses{
      [&] { rt.submit([] {}); },
      [&] { static_cast<void>(rt.try_submit([] {})); },
      [&] { serial_executor{rt}.submit([] {}); },
      [&] { rt.block_on(yield()); },
      [&] { static_cast<void>(rt.stats()); },
      [&] { rt.shutdown(); },
      [&] { static_cast<void>(rt.await_termination(1h)); },
      [&] { parent.rt.reset(); },
      [&] { parent.talk.get(); },
      [&] { sleeper.cancel(); },
      [&] { never.set(); },
      [] { static_cast<void>(dump_tasks()); },
      [] { const runtime another{{.workers = 1}}; },
  };
  for (std::size_t i = 0; i < uses.size(); ++i) {
    CAPTURE(i);
    CHECK_THAT(abort_message_of(uses[i]), mentions("in the child of a fork"));
  }
  CHECK(parent.is_unharmed());
}

pid_t fork_quietly() {
  const pid_t child = ::fork();
  if (child == 0) {
    std::signal(SIGABRT, SIG_DFL);
    ::close(STDERR_FILENO);
  }
  return child;
}

task<pid_t> fork_and_await() {
  const pid_t child = fork_quietly();
  co_await checkpoint();
  if (child == 0) {
    ::_exit(0);
  }
  co_return child;
}

TEST_CASE("a task or a blocking call that forks does not go on as a second runtime") {
  busy_parent parent;
  runtime& rt = *parent.rt;
  for (const pid_t child : {rt.submit(fork_quietly).get(), rt.block_on(fork_and_await()),
                            rt.block_on(blocking(fork_quietly))}) {
    const int status = status_of(child);
    CHECK((WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT));
  }
  CHECK(parent.is_unharmed());
}

TEST_CASE("a task may fork and exec") {
  busy_parent parent;
  const auto run_true = [] {
    const pid_t child = ::fork();
    if (child == 0) {
      ::execl("/bin/true", "true", nullptr);
      ::_exit(1);
    }
    return child;
  };
  CHECK(status_of(parent.rt->submit(run_true).get()) == 0);
  CHECK(parent.is_unharmed());
}

TEST_CASE("a child that is forked after the last runtime has gone may make its own") {
  const runtime_options options = each_worker_count();
  run(options, sleep_for(1us));
  const pid_t child = ::fork();
  if (child == 0) {
    run(options, sleep_for(1us));
    ::_exit(0);
  }
  CHECK(status_of(child) == 0);
}

}  // namespace
}  // namespace whorl::test
