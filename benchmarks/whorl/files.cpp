#include <whorl/whorl.hpp>

#include "bench.hpp"

#include <array>
#include <chrono>
#include <cstdint>
#include <numeric>
#include <string>
#include <vector>

namespace file_rows {
namespace {

using namespace std::chrono_literals;
using std::uint64_t;
using whorl::task;

task<uint64_t> sum_of_tasks(uint64_t count, auto work) {
  const std::vector<uint64_t> sums = co_await whorl::when_all(count, work);
  co_return std::reduce(sums.begin(), sums.end());
}

task<uint64_t> read_small_file(uint64_t index) {
  const std::string text = co_await whorl::fs::read_file("small/" + std::to_string(index % 1000));
  co_return text.size() + static_cast<unsigned char>(text.back());
}

task<uint64_t> small_files(uint64_t size) {
  return sum_of_tasks(10, [size](uint64_t first) -> task<uint64_t> {
    uint64_t sum = 0;
    for (uint64_t index = first; index < size; index += 10) {
      sum += co_await read_small_file(index);
    }
    co_return sum;
  });
}

task<uint64_t> lines() {
  whorl::io::buffered_reader reader{co_await whorl::fs::file::open("lines")};
  uint64_t sum = 0;
  while (const auto line = co_await reader.read_line()) {
    sum += line->size() * line->size();
  }
  co_return sum;
}

task<uint64_t> read_input_byte(uint64_t /*index*/) {
  std::array<std::byte, 1> room{};
  co_await whorl::io::standard_input().read_some(room);
  co_return std::to_integer<uint64_t>(room[0]);
}

bench::report stdin_waiters(bench::request request) {
  whorl::runtime runtime{{.workers = request.workers}};
  const double idle = bench::thread_count();
  auto sum = runtime.submit([&] { return sum_of_tasks(request.size, read_input_byte); });
  runtime.block_on(whorl::sleep_for(100ms));
  const double extra = bench::thread_count() - idle;
  bench::announce_ready();
  return {sum.get(), {{"extra_threads", extra}}};
}

bench::report time_files(bench::request request, task<uint64_t> work) {
  whorl::runtime runtime{{.workers = request.workers}};
  bench::report timed = bench::timed([&] { return runtime.block_on(work); });
  timed.metrics["threads"] = bench::thread_count();
  return timed;
}

const bench::table rows{
    {"small_files", [](bench::request r) { return time_files(r, small_files(r.size)); }},
    {"copy", [](bench::request r) { return time_files(r, whorl::fs::copy_file("large", "copy")); }},
    {"lines", [](bench::request r) { return time_files(r, lines()); }},
    {"file_readers",
     [](bench::request r) { return time_files(r, sum_of_tasks(r.size, read_small_file)); }},
    {"stdin_waiters", stdin_waiters},
};

}  // namespace
}  // namespace file_rows
