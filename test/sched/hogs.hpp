#pragma once

// Every way to keep a worker to oneself, and something to read while that goes on.

#include <whorl/base/unique_fd.hpp>
#include <whorl/io/descriptor.hpp>
#include <whorl/sync/channel.hpp>
#include <whorl/sync/event.hpp>

#include "support/support.hpp"
#include "support/threads.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <latch>
#include <string_view>

namespace whorl::test {

/// Tasks that go on until `end` is called. Make it before the runtime.
class hogs {
 public:
  using manner = task<> (hogs::*)();

  task<> await_what_is_ready() {
    event always;
    always.set();
    for (++started_; !is_over_;) {
      co_await always.wait();
    }
  }

  task<> play_ping_pong() {
    const channel<int> balls;
    ++started_;
    co_await when_all(serve_balls(balls), return_balls(balls));
  }

  task<> fork_for_ever() {
    ++started_;
    co_await bottomless_tree(100);
  }

  task<> spin() {
    spin_here();
    co_return;
  }

  task<> block() {
    ++started_;
    released_.wait();
    co_return;
  }

  task<> block_in_short_calls() {
    ++started_;
    block_until([this] { return is_over_.load(); });
    co_return;
  }

  /// Submits `count` more, and blocks until they have all begun.
  void start(runtime& rt, manner how, std::size_t count) {
    const std::size_t total = started_ + count;
    for (std::size_t i = 0; i < count; ++i) {
      rt.submit(how, this);
    }
    block_until([&] { return started_ >= total; });
  }

  /// Blocks until each regular worker spins, and there is no spare. A worker that is starting may
  /// wait in the kernel for a page or a lock, and rightly gets a spare for that.
  void spin_on_every_regular(runtime& rt, std::size_t workers) {
    for (std::size_t before = started_; before < workers; before = started_) {
      const handle<> next = rt.submit(&hogs::spin_unless_on_a_spare, this);
      block_until([&] { return started_ > before || next.is_ready(); });
    }
    block_until([&] { return rt.stats().spare_threads == 0; });
  }

  void end() {
    is_over_ = true;
    released_.count_down();
  }

  [[nodiscard]] std::size_t started() const { return started_; }

 private:
  task<> spin_unless_on_a_spare() {
    std::array<char, 16> name{};
    ::pthread_getname_np(::pthread_self(), name.data(), name.size());
    if (std::string_view{name.data()} == "whorl-worker") {
      spin_through_a_tick();
      spin_here();
    }
    co_return;
  }

  /// The monitor raises a stalled thread's flag once a tick. By the second time, it has done
  /// acting on what it saw before this began.
  static void spin_through_a_tick() {
    std::atomic<std::uintptr_t>& flag = detail::context.stack_limit;
    for (int tick = 0; tick < 2; ++tick) {
      for (flag = 0; flag != detail::thread_context::attention;) {
      }
    }
  }

  void spin_here() {
    for (++started_; !is_over_;) {
    }
  }

  task<> serve_balls(channel<int> balls) {
    while (!is_over_) {
      co_await balls.send(1);
    }
    balls.close();
  }

  static task<> return_balls(channel<int> balls) {
    for (bool is_open = true; is_open;) {
      is_open = (co_await balls.receive()).has_value();
    }
  }

  task<> bottomless_tree(int depth) {
    if (depth != 0 && !is_over_) {
      co_await when_all(bottomless_tree(depth - 1), bottomless_tree(depth - 1));
    }
  }

  std::atomic<std::size_t> started_{0};
  std::atomic<bool> is_over_{false};
  std::latch released_{1};
};

/// A socket that tasks read, and the test writes to.
class letterbox {
 public:
  letterbox() {
    std::array<int, 2> ends{};
    REQUIRE(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0);
    inside_ = io::descriptor::adopt(unique_fd{ends[0]}, "a letterbox");
    outside_ = unique_fd{ends[1]};
  }

  task<char> read() {
    std::array<std::byte, 1> letter{};
    co_await inside_.read_some(letter);
    co_return static_cast<char>(letter[0]);
  }

  void post(char letter) const { REQUIRE(::write(outside_.get(), &letter, 1) == 1); }

 private:
  io::descriptor inside_;
  unique_fd outside_;
};

inline task<int> count_leaves(int depth) {
  if (depth == 0) {
    co_return 1;
  }
  const auto halves = co_await when_all(count_leaves(depth - 1), count_leaves(depth - 1));
  co_return std::get<0>(halves) + std::get<1>(halves);
}

/// Has the enclosing test case run with 2 and 8 workers, on each backend.
inline runtime_options several_workers_on_each_backend() {
  return {.workers = GENERATE(as<std::size_t>{}, 2, 8),
          .backend = GENERATE(backend::automatic, backend::epoll)};
}

}  // namespace whorl::test
