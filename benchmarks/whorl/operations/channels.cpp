#include <array>
#include <variant>

#include "../workloads.hpp"

namespace rows {
namespace {

using channel = whorl::channel<uint64_t>;

task<> send_ones(auto to, uint64_t count) {
  for (uint64_t i = 0; i < count; ++i) {
    co_await to.send(1);
  }
}

task<uint64_t> receive_sum(auto& from, uint64_t count) {
  return repeat(count, [&] { return from.receive(); }, [](auto value) { return *value; });
}

task<uint64_t> one_to_one(channel values, uint64_t size) {
  co_return co_await beside(send_ones(values, size), receive_sum(values, size));
}

task<uint64_t> unbuffered(uint64_t size) {
  return one_to_one(channel{0}, size);
}

task<uint64_t> unbounded(uint64_t size) {
  return one_to_one(channel{whorl::unbounded}, size);
}

task<uint64_t> many_to_many(uint64_t size) {
  const channel values{64};
  return sum_of_tasks(4, [=](uint64_t) { return one_to_one(values, size / 4); });
}

task<uint64_t> batch(uint64_t size) {
  const channel values{1024};
  const auto receive = [&]() -> task<uint64_t> {
    uint64_t sum = 0;
    while (sum < size) {
      const std::vector<uint64_t> some = co_await values.receive_batch(256);
      sum += std::reduce(some.begin(), some.end());
    }
    co_return sum;
  };
  co_return co_await beside(send_ones(values, size), receive());
}

task<uint64_t> try_send(uint64_t size) {
  const channel values{1};
  co_return bench::sum_of(size, [&] { return values.try_send(1) ? *values.try_receive() : 0; });
}

task<uint64_t> closed_send(uint64_t size) {
  const channel closed{1};
  closed.close();
  co_return co_await repeat(
      size, [&] { return whorl::as_result(closed.send(1)); },
      [](const whorl::result<>& sent) { return !sent; });
}

task<uint64_t> select(uint64_t size) {
  const channel left{64};
  const channel right{64};
  const auto choose = [&] { return whorl::select(left.receive(), right.receive()); };
  const auto value_of = [](auto chosen) { return std::visit([](auto v) { return *v; }, chosen); };
  co_return co_await beside(send_ones(left, size / 2),
                            beside(send_ones(right, size / 2), repeat(size, choose, value_of)));
}

task<uint64_t> select_timeout(uint64_t size) {
  const channel values{1};
  const auto choose = [&] { return whorl::select(values.receive(), whorl::sleep_for(10s)); };
  const auto value_of = [](auto chosen) { return *std::get<0>(chosen); };
  co_return co_await beside(send_ones(values, size), repeat(size, choose, value_of));
}

task<uint64_t> oneshot(uint64_t size) {
  uint64_t sum = 0;
  for (uint64_t i = 0; i < size; ++i) {
    whorl::oneshot<uint64_t> reply;
    static_cast<void>(reply.sender.send(1));
    sum += co_await reply.receiver.receive();
  }
  co_return sum;
}

task<uint64_t> broadcast(uint64_t size) {
  const whorl::broadcast<uint64_t> news{1024};
  std::array readers{news.subscribe(), news.subscribe(), news.subscribe(), news.subscribe()};
  const auto read = [&](uint64_t reader) { return receive_sum(readers[reader], size / 4); };
  co_return co_await beside(send_ones(news, size / 4), sum_of_tasks(4, read));
}

task<uint64_t> watch(uint64_t size) {
  const std::array boards{whorl::watch<uint64_t>{0}, whorl::watch<uint64_t>{0}};
  std::array readers{boards[0].subscribe(), boards[1].subscribe()};
  co_await readers[1].next();  // Only the first player starts with news.
  co_await whorl::when_all(2, [&](uint64_t player) -> task<> {
    for (uint64_t i = 0; i < size / 2; ++i) {
      const auto seen = co_await readers[player].next();
      boards[1 - player].set(*seen + 1);
    }
  });
  co_return boards[0].get();
}

const bench::table channel_rows{
    {"unbuffered", timed<unbuffered>},
    {"unbounded", timed<unbounded>},
    {"many_to_many", timed<many_to_many>},
    {"batch", timed<batch>},
    {"try_send", timed<try_send>},
    {"closed_send", timed<closed_send>},
    {"select", timed<select>},
    {"select_timeout", timed<select_timeout>},
    {"oneshot", timed<oneshot>},
    {"broadcast", timed<broadcast>},
    {"watch", timed<watch>},
};

}  // namespace
}  // namespace rows
