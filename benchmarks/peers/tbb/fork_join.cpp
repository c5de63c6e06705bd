#include <oneapi/tbb/parallel_invoke.h>
#include <oneapi/tbb/task_group.h>

#include <array>
#include <numeric>

#include "board.hpp"
#include "workers.hpp"

namespace {

int fib(int n) {
  if (n < 2) {
    return n;
  }
  int left = 0;
  int right = 0;
  tbb::parallel_invoke([&] { left = fib(n - 1); }, [&] { right = fib(n - 2); });
  return left + right;
}

// Adds up `child(0)` to `child(count - 1)`, each a task but the last, which this thread runs.
template <std::size_t MaxCount>
std::uint64_t sum_of_children(std::size_t count, auto child) {
  std::array<std::uint64_t, MaxCount> results{};
  tbb::task_group group;
  for (std::size_t i = 0; i + 1 < count; ++i) {
    group.run([&, i] { results[i] = child(i); });
  }
  group.run_and_wait([&] { results[count - 1] = child(count - 1); });
  return std::reduce(results.begin(), results.end());
}

std::uint64_t skynet(std::uint64_t first, std::uint64_t leaves) {
  if (leaves == 1) {
    return first;
  }
  const std::uint64_t step = leaves / 10;
  return sum_of_children<10>(10, [=](std::size_t i) { return skynet(first + i * step, step); });
}

std::uint64_t queens(bench::board board) {
  if (board.full()) {
    return 1;
  }
  std::array<bench::board, bench::board::max_size> next;
  const std::size_t count = board.successors(next);
  if (count == 0) {
    return 0;
  }
  return sum_of_children<bench::board::max_size>(count,
                                                 [&](std::size_t i) { return queens(next[i]); });
}

bench::report run(bench::request request, auto tree) {
  return with_workers(request, [&] { return bench::timed(tree); });
}

const bench::table fork_join{
    {"fib", [](bench::request r) { return run(r, [=] { return fib(static_cast<int>(r.size)); }); }},
    {"skynet", [](bench::request r) { return run(r, [=] { return skynet(0, r.size); }); }},
    {"queens",
     [](bench::request r) { return run(r, [=] { return queens(bench::board{r.size}); }); }},
};

}  // namespace
