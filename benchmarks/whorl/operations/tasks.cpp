#include <atomic>
#include <stdexcept>
#include <stop_token>

#include "../workloads.hpp"

namespace rows {
namespace {

task<uint64_t> call(uint64_t size) {
  return repeat(size, [] { return one(); });
}

task<uint64_t> deep(uint64_t depth) {
  if (depth == 0) {
    co_return 0;
  }
  co_return 1 + co_await deep(depth - 1);
}

task<> fail_below(int depth) {
  if (depth == 1) {
    throw std::runtime_error{"expected"};
  }
  co_await fail_below(depth - 1);
}

task<uint64_t> throw_through_ten(uint64_t size) {
  uint64_t caught = 0;
  for (uint64_t i = 0; i < size; ++i) {
    try {
      co_await fail_below(10);
    } catch (const std::runtime_error&) {
      ++caught;
    }
  }
  co_return caught;
}

task<uint64_t> checkpoint(uint64_t size) {
  uint64_t passed = 0;
  for (; passed < size; ++passed) {
    co_await whorl::checkpoint();
  }
  co_return passed;
}

whorl::generator<uint64_t> count_up_to(uint64_t end) {
  for (uint64_t i = 0; i < end; ++i) {
    co_yield i;
  }
}

task<uint64_t> generator(uint64_t size) {
  uint64_t sum = 0;
  for (const uint64_t number : count_up_to(size)) {
    sum += number;
  }
  co_return sum;
}

whorl::async_generator<uint64_t> count_up_asynchronously_to(uint64_t end) {
  for (uint64_t i = 0; i < end; ++i) {
    co_yield i;
  }
}

task<uint64_t> async_generator(uint64_t size) {
  auto numbers = count_up_asynchronously_to(size);
  uint64_t sum = 0;
  while (const auto number = co_await numbers.next()) {
    sum += *number;
  }
  co_return sum;
}

const whorl::task_local<uint64_t> local;

task<uint64_t> read_local(uint64_t times) {
  uint64_t sum = 0;
  for (uint64_t i = 0; i < times; ++i) {
    sum += local.get();
    std::atomic_signal_fence(std::memory_order_seq_cst);  // Keeps the read in the loop.
  }
  co_return sum;
}

task<uint64_t> local_bind(uint64_t size) {
  return repeat(size, [] { return local.with(1, read_local(1)); });
}

task<uint64_t> local_read(uint64_t size) {
  co_return co_await local.with(1, read_local(size));
}

task<uint64_t> shield(uint64_t size) {
  return repeat(size, [] { return whorl::shield(one()); });
}

task<uint64_t> cleanup(uint64_t size) {
  return repeat(size, [] { return whorl::with_cleanup(one(), one()); });
}

task<uint64_t> priority(uint64_t size) {
  return repeat(size, [] { return whorl::with_priority(whorl::priority::high, one()); });
}

task<uint64_t> stop_token(uint64_t size) {
  return repeat(size, [] {
    return whorl::with_stop_token(
        [](std::stop_token token) { return whorl::cancel_on(std::move(token), one()); });
  });
}

task<uint64_t> callback(uint64_t size) {
  return repeat(size, [] {
    return whorl::from_callback<uint64_t>([](const whorl::callback<uint64_t>& done) { done(1); });
  });
}

const bench::table task_rows{
    {"call", timed<call>},
    {"deep", timed<deep>},
    {"throw", timed<throw_through_ten>},
    {"checkpoint", timed<checkpoint>},
    {"generator", timed<generator>},
    {"async_generator", timed<async_generator>},
    {"local_bind", timed<local_bind>},
    {"local_read", timed<local_read>},
    {"shield", timed<shield>},
    {"cleanup", timed<cleanup>},
    {"priority", timed<priority>},
    {"stop_token", timed<stop_token>},
    {"callback", timed<callback>},
};

}  // namespace
}  // namespace rows
