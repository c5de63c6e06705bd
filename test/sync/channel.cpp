#include "sync/support.hpp"

#include <whorl/sync/channel.hpp>

#include <malloc.h>

#include <algorithm>
#include <numeric>
#include <thread>

namespace whorl::test {
namespace {

using boxed = std::unique_ptr<int>;

std::size_t each_capacity() {
  return GENERATE(as<std::size_t>{}, 0, 1, 5, unbounded);
}

template <class T>
task<std::vector<T>> drain(channel<T> from) {
  std::vector<T> all;
  while (std::optional<T> next = co_await from.receive()) {
    all.push_back(std::move(*next));
  }
  co_return all;
}

task<> count_into(channel<int> to, int count) {
  for (int i = 0; i < count; ++i) {
    co_await to.send(i);
  }
  to.close();
}

std::vector<int> first_numbers(int count) {
  std::vector<int> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

TEST_CASE("values arrive in order, and closing lets the buffer drain") {
  const schedule plan = each_schedule();
  const int count = plan.rounds(1000);
  const channel<int> numbers{each_capacity()};
  const auto both = run(plan, when_all(count_into(numbers, count), drain(numbers)));
  CHECK(std::get<1>(both) == first_numbers(count));
}

TEST_CASE("a sender waits exactly when the buffer is full, and keeps its place") {
  const int capacity = GENERATE(0, 1, 3);
  const channel<int> numbers{capacity};
  int sent = 0;
  int sent_unreceived = 0;
  const std::vector<int> received =
      run(one_worker(), with_scope([&](scope& tasks) -> task<std::vector<int>> {
            for (int i = 0; i < 6; ++i) {
              tasks.spawn([&, i]() -> task<> {
                co_await numbers.send(i);
                ++sent;
              });
            }
            co_await settle();
            sent_unreceived = sent;
            co_return co_await numbers.receive_batch(100);
          }));
  CHECK(sent_unreceived == capacity);
  CHECK(received == first_numbers(6));
}

TEST_CASE("closing wakes every sender and receiver, and the senders keep their values") {
  const channel<boxed> unread;
  const channel<boxed> unwritten;
  int woken = 0;
  run(one_worker(), with_scope([&](scope& tasks) -> task<> {
        for (int i = 0; i < 3; ++i) {
          tasks.spawn([&]() -> task<> {
            boxed value = std::make_unique<int>(1);
            const result<> sent = co_await as_result(unread.send(std::move(value)));
            // NOLINTNEXTLINE(bugprone-use-after-move)
            woken += static_cast<int>(sent.error() == std::errc::broken_pipe && value != nullptr);
          });
          tasks.spawn([&]() -> task<> {
            const std::optional<boxed> got = co_await unwritten.receive();
            woken += static_cast<int>(!got);
          });
        }
        co_await settle();
        unread.close();
        unwritten.close();
      }));
  CHECK(woken == 6);
  CHECK(code_thrown_by([&] { sync_wait(unread.send(nullptr)); }) == std::errc::broken_pipe);
}

TEST_CASE("a send that times out leaves the value with the sender") {
  const channel<boxed> unread;
  boxed value = std::make_unique<int>(7);
  CHECK(run(as_result(with_timeout(1ms, unread.send(moved(value))))).error() ==
        std::errc::timed_out);
  CHECK(value != nullptr);
  CHECK(unread.try_receive().error() == std::errc::operation_would_block);
}

TEST_CASE("a send that a plain function returns keeps its temporary") {
  const channel<std::string> texts;
  const auto send_one = [&](std::size_t) { return texts.send(std::string(40, 'x')); };
  const auto receive_one = [&](std::size_t) { return texts.receive(); };
  const auto both = run(one_worker(), when_all(when_all(3, send_one), when_all(3, receive_one)));
  CHECK(std::get<1>(both) == std::vector<std::optional<std::string>>(3, std::string(40, 'x')));
}

TEST_CASE("try_send and try_receive tell full and empty from closed") {
  const channel<boxed> one{1};
  boxed kept = std::make_unique<int>(2);
  CHECK(one.try_receive().error() == std::errc::operation_would_block);
  CHECK(one.try_send(std::make_unique<int>(1)));
  CHECK(one.try_send(moved(kept)).error() == std::errc::operation_would_block);
  one.close();
  CHECK(one.is_closed());
  CHECK(one.try_send(moved(kept)).error() == std::errc::broken_pipe);
  CHECK(kept != nullptr);
  CHECK(one.size() == 1);
  CHECK(*one.try_receive().value() == 1);
  CHECK(one.try_receive().error() == std::errc::broken_pipe);
}

TEST_CASE("a batch takes what is there, up to its limit, and is empty at the end") {
  const channel<int> numbers{unbounded};
  run(count_into(numbers, 1000));
  CHECK(sync_wait(numbers.receive_batch(700)) == first_numbers(700));
  CHECK(sync_wait(numbers.receive_batch(1)) == std::vector{700});
  CHECK(sync_wait(numbers.receive_batch(unbounded)).size() == 299);
  CHECK(sync_wait(numbers.receive_batch(5)).empty());
  CHECK_THROWS_AS(numbers.receive_batch(0), usage_error);
  CHECK_THROWS_AS(channel<int>{-1}, usage_error);
}

TEST_CASE("a channel's memory follows what it holds, not its capacity") {
  const auto allocated = [] { return ::mallinfo2().uordblks + ::mallinfo2().hblkhd; };
  const std::size_t before = allocated();
  const channel<int> numbers{GENERATE(as<std::size_t>{}, unbounded, std::size_t{1} << 50)};
  int passed = 0;
  for (int i = 0; i < 100'000; ++i) {
    passed += static_cast<int>(numbers.try_send(i).has_value());
  }
  while (numbers.try_receive()) {
    ++passed;
  }
  CHECK(passed == 200'000);
  CHECK(allocated() < before + 50'000);
}

TEST_CASE("values left in a channel end with its last handle") {
  std::atomic<int> live{0};
  {
    const channel<counted> things{unbounded};
    for (int i = 0; i < 500; ++i) {
      sync_wait(things.send(counted{live}));
    }
    CHECK(live == 500);
  }
  CHECK(live == 0);
}

TEST_CASE("plain threads send to tasks and receive from them") {
  const channel<int> inward{each_capacity()};
  const channel<int> outward{1};
  std::vector<int> echoed;
  std::jthread sender{[&] {
    for (int i = 0; i < 300; ++i) {
      sync_wait(inward.send(i));
    }
    inward.close();
  }};
  std::jthread receiver{[&] {
    while (const std::optional<int> next = sync_wait(outward.receive())) {
      echoed.push_back(*next);
    }
  }};
  run([&]() -> task<> {
    while (const std::optional<int> next = co_await inward.receive()) {
      co_await outward.send(*next);
    }
    outward.close();
  });
  receiver.join();
  CHECK(echoed == first_numbers(300));
}

TEST_CASE("ping-pong over channels starves nobody") {
  const schedule plan = each_schedule();
  const int wanted = plan.rounds(20);
  const channel<int> ping{1};
  const channel<int> pong{1};
  const auto bounce = [](channel<int> from, channel<int> to) -> task<> {
    for (;;) {
      const std::optional<int> ball = co_await from.receive();
      co_await to.send(*ball);
    }
  };
  int turns = 0;
  run(plan, with_scope([&](scope& tasks) -> task<> {
        tasks.spawn(bounce, ping, pong);
        tasks.spawn(bounce, pong, ping);
        co_await ping.send(0);
        for (; turns < wanted; ++turns) {
          co_await yield();
          co_await sleep_for(10us);
        }
        tasks.cancel();
      }));
  CHECK(turns == wanted);
}

TEST_CASE("every value is received once or stays with its sender, whatever interrupts") {
  const schedule plan = each_schedule();
  const int each = plan.rounds(200);
  constexpr int senders = 4;
  const channel<boxed> values{each_capacity()};
  std::vector<std::atomic<int>> seen(std::size_t{senders} * each);
  std::atomic<int> faults{0};
  const auto send = [&](std::size_t id) -> task<> {
    chaos random{id};
    for (int i = 0; i < each; ++i) {
      boxed value = std::make_unique<int>(static_cast<int>(id) * each + i);
      const bool sent = (co_await random.harass(values.send(moved(value)))).has_value();
      faults += static_cast<int>(sent == (value != nullptr));
      if (value != nullptr) {
        ++seen[*value];
      }
      if (id == 0 && i == each * 9 / 10) {
        values.close();
      }
    }
  };
  const auto receive = [&](std::size_t id) -> task<> {
    chaos random{id + senders};
    while (!values.is_closed() || values.size() != 0) {
      const auto one = co_await random.harass(values.receive());
      if (one && *one) {
        ++seen[***one];
      }
      auto several = co_await random.harass(values.receive_batch(3));
      for (const boxed& value : std::move(several).value_or(std::vector<boxed>{})) {
        ++seen[*value];
      }
    }
  };
  run(plan, when_all(when_all(senders, send), when_all(3, receive)));
  CHECK(faults == 0);
  CHECK(std::count(seen.begin(), seen.end(), 1) == std::ssize(seen));
}

}  // namespace
}  // namespace whorl::test
