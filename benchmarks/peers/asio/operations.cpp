#include <stdexcept>
#include <utility>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/strand.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/asio/use_future.hpp>

#include "bench.hpp"

namespace operation_rows {
namespace {

namespace asio = boost::asio;
using std::uint64_t;

template <class T>
using task = asio::awaitable<T, asio::io_context::executor_type>;

task<uint64_t> one() {
  co_return 1;
}

task<uint64_t> call(uint64_t size) {
  uint64_t sum = 0;
  for (uint64_t i = 0; i < size; ++i) {
    sum += co_await one();
  }
  co_return sum;
}

task<uint64_t> deep(uint64_t depth) {
  if (depth == 0) {
    co_return 0;
  }
  co_return 1 + co_await deep(depth - 1);
}

task<void> fail_below(int depth) {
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

/// These have one task, and so need one thread.
template <task<uint64_t> (*Workload)(uint64_t)>
bench::report timed(bench::request request) {
  asio::io_context context{1};
  return bench::timed([&] {
    auto result = asio::co_spawn(context, Workload(request.size), asio::use_future);
    context.run();
    return result.get();
  });
}

template <uint64_t (*Work)(asio::thread_pool&, uint64_t)>
bench::report from_outside(bench::request request) {
  asio::thread_pool pool{request.workers};
  return bench::timed([&] { return Work(pool, request.size); });
}

uint64_t submit(asio::thread_pool& pool, uint64_t size) {
  return bench::post_and_wait(size, [&](auto job) { asio::post(pool, job); });
}

uint64_t serial(asio::thread_pool& pool, uint64_t size) {
  const auto line = asio::make_strand(pool);
  return bench::post_and_wait(size, [&](auto job) { asio::post(line, job); });
}

uint64_t submit_wait(asio::thread_pool& pool, uint64_t size) {
  return bench::sum_of(size,
                       [&] { return asio::post(pool, asio::use_future([] { return 1U; })).get(); });
}

bench::report start_stop(bench::request request) {
  return bench::timed([&] {
    return bench::sum_of(request.size, [&] {
      asio::thread_pool pool{request.workers};
      return submit_wait(pool, 1);
    });
  });
}

const bench::table operations{
    {"call", timed<call>},
    {"deep", timed<deep>},
    {"throw", timed<throw_through_ten>},
    {"submit", from_outside<submit>},
    {"serial", from_outside<serial>},
    {"submit_wait", from_outside<submit_wait>},
    {"start_stop", start_stop},
};

}  // namespace
}  // namespace operation_rows
