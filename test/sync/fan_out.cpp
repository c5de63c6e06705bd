// The channels that are not queues: oneshot, watch and broadcast.

#include "sync/support.hpp"

#include <whorl/sync/broadcast.hpp>
#include <whorl/sync/oneshot.hpp>
#include <whorl/sync/select.hpp>
#include <whorl/sync/watch.hpp>

namespace whorl::test {
namespace {

TEST_CASE("a oneshot carries one value, and tells either end when the other has gone") {
  oneshot<std::unique_ptr<int>> used;
  CHECK(used.receiver.try_receive().error() == std::errc::operation_would_block);
  CHECK(used.sender.send(std::make_unique<int>(3)));
  CHECK_THROWS_AS(used.sender.send(nullptr), usage_error);
  CHECK(*std::get<0>(sync_wait(select(used.receiver.receive(), otherwise))) == 3);
  CHECK(code_thrown_by([&] { sync_wait(used.receiver.receive()); }) == std::errc::broken_pipe);

  auto unheard = std::move(oneshot<std::unique_ptr<int>>{}.sender);
  auto value = std::make_unique<int>(4);
  CHECK(unheard.is_abandoned());
  CHECK(unheard.send(moved(value)).error() == std::errc::broken_pipe);
  CHECK(value != nullptr);
}

TEST_CASE("a oneshot's value outlasts interrupted waits, and a dropped sender ends the wait") {
  const schedule plan = each_schedule();
  std::atomic<int> faults{0};
  run(plan, when_all(plan.rounds(400), [&](std::size_t seed) -> task<> {
        oneshot<std::size_t> reply;
        const bool sends = seed % 4 != 0;
        const auto answer = [&](oneshot_sender<std::size_t> given) -> task<> {
          oneshot_sender<std::size_t> sender = std::move(given);
          co_await yield();
          faults += static_cast<int>(sends && !sender.send(seed));
        };
        const auto listen = [&]() -> task<> {
          chaos random{seed};
          std::optional<result<std::size_t>> got;
          while (!got) {
            got = co_await random.harass(as_result(reply.receiver.receive()));
          }
          faults += static_cast<int>(sends ? got->value() != seed : got->has_value());
        };
        co_await when_all(listen(), answer(std::move(reply.sender)));
      }));
  CHECK(faults == 0);
}

TEST_CASE("a watch's reader gets the latest value that it has not seen, and then the end") {
  const watch<std::string> setting{"a"};
  watch<std::string>::reader reader = setting.subscribe();
  CHECK(sync_wait(reader.next()) == "a");
  CHECK(sync_wait(select(reader.next(), otherwise)).index() == 1);
  setting.set("b");
  setting.set("c");
  setting.close();
  CHECK(sync_wait(reader.next()) == "c");
  CHECK(sync_wait(reader.next()) == std::nullopt);
  CHECK(code_thrown_by([&] { setting.set("d"); }) == std::errc::broken_pipe);
  CHECK(setting.get() == "c");
}

TEST_CASE("a watch's readers never go back and never miss the last value, whatever interrupts") {
  const schedule plan = each_schedule();
  const int goal = plan.rounds(400);
  const watch<int> progress{0};
  std::atomic<int> faults{0};
  run(plan, when_all(5, [&](std::size_t seed) -> task<> {
        chaos random{seed};
        for (int i = 1; seed == 0 && i <= goal; ++i) {
          progress.set(i);
          co_await random.dawdle();
        }
        watch<int>::reader reader = progress.subscribe();
        for (int last = -1; last != goal;) {
          const auto next = co_await random.harass(reader.next());
          if (next) {
            faults += static_cast<int>(next->value() <= std::exchange(last, next->value()));
          }
        }
      }));
  CHECK(faults == 0);
}

/// Copying it throws as many times as it is told to.
struct brittle {
  brittle(int given, int& failures_left) noexcept : number{given}, failures{&failures_left} {}
  brittle(brittle&&) noexcept = default;
  brittle(const brittle& other) : number{other.number}, failures{other.failures} {
    if (*failures != 0) {
      --*failures;
      throw std::bad_alloc{};
    }
  }

  int number;
  int* failures;
};

TEST_CASE("a value whose copy throws is there for the reader's next try") {
  int failures = 0;
  const broadcast<brittle> news{2};
  auto listener = news.subscribe();
  CHECK((news.try_send(brittle{1, failures}) && news.try_send(brittle{2, failures})));
  failures = 2;
  CHECK_THROWS_AS(sync_wait(listener.receive()), std::bad_alloc);
  CHECK_THROWS_AS(listener.try_receive(), std::bad_alloc);
  CHECK(sync_wait(listener.receive()).value().number == 1);
  CHECK(listener.try_receive()->number == 2);
  CHECK(listener.missed() == 0);

  const watch<brittle> setting{brittle{3, failures}};
  auto follower = setting.subscribe();
  setting.close();
  failures = 1;
  CHECK_THROWS_AS(sync_wait(follower.next()), std::bad_alloc);
  CHECK(sync_wait(follower.next()).value().number == 3);
  CHECK_FALSE(sync_wait(follower.next()));
}

TEST_CASE("a slow reader holds up senders until it reads or leaves") {
  const broadcast<int> news{2};
  CHECK(news.try_send(0));
  std::optional<broadcast<int>::reader> slow = news.subscribe();
  broadcast<int>::reader fast = news.subscribe();
  for (const int value : {1, 2}) {
    CHECK(news.try_send(value));
    CHECK(fast.try_receive().value() == value);
  }
  CHECK(news.try_send(3).error() == std::errc::operation_would_block);
  CHECK(slow->try_receive().value() == 1);
  CHECK(news.try_send(3));
  run(one_worker(), with_scope([&](scope& tasks) -> task<> {
        tasks.spawn([&] { slow.reset(); });
        co_await news.send(4);
        tasks.spawn([&] { news.close(); });
        static_cast<void>(co_await as_result(news.send(5)));
      }));
  CHECK(sync_wait(fast.receive()) == 3);
  CHECK(sync_wait(fast.receive()) == 4);
  CHECK(sync_wait(fast.receive()) == std::nullopt);
  CHECK(news.try_send(6).error() == std::errc::broken_pipe);
  CHECK_THROWS_AS(broadcast<int>{0}, usage_error);
}

TEST_CASE("a slow reader that misses values is told how many, and keeps none alive") {
  std::atomic<int> live{0};
  const broadcast<counted> news{3, slow_reader::misses_oldest};
  {
    broadcast<counted>::reader slow = news.subscribe();
    for (int i = 0; i < 10; ++i) {
      sync_wait(news.send(counted{live}));
    }
    CHECK(live == 3);
    CHECK(slow.try_receive());
    CHECK(slow.missed() == 7);
  }
  CHECK(live == 0);
}

TEST_CASE("each broadcast reader gets, or is told it missed, every value, whatever interrupts") {
  const schedule plan = each_schedule();
  const int count = plan.rounds(200);
  const slow_reader policy = GENERATE(slow_reader::holds_up_senders, slow_reader::misses_oldest);
  const broadcast<std::shared_ptr<int>> news{2, policy};
  std::vector<broadcast<std::shared_ptr<int>>::reader> readers;
  readers.reserve(3);
  for (int i = 0; i < 3; ++i) {
    readers.push_back(news.subscribe());
  }
  std::atomic<int> faults{0};
  const auto send = [&]() -> task<> {
    chaos random{9};
    for (int i = 0; i < count; ++i) {
      // A reader that comes and goes must disturb nobody.
      const auto visitor = news.subscribe();
      for (auto value = std::make_shared<int>(i); value != nullptr;) {
        const bool sent = (co_await random.harass(news.send(moved(value)))).has_value();
        faults += static_cast<int>(sent == (value != nullptr));
      }
    }
    news.close();
  };
  const auto read = [&](std::size_t id) -> task<> {
    chaos random{id};
    int received = 0;
    for (bool is_over = false; !is_over;) {
      const auto next = co_await random.harass(readers[id].receive());
      is_over = next && !*next;
      if (next && *next) {
        faults += static_cast<int>(***next != received++ + static_cast<int>(readers[id].missed()));
      }
    }
    faults += static_cast<int>(received + static_cast<int>(readers[id].missed()) != count);
    faults += static_cast<int>(policy == slow_reader::holds_up_senders && received != count);
  };
  run(plan, when_all(send(), when_all(readers.size(), read)));
  CHECK(faults == 0);
}

}  // namespace
}  // namespace whorl::test
