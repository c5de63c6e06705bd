#include <whorl/core/maybe_ready.hpp>
#include <whorl/runtime/runtime.hpp>
#include <whorl/scope/when_all.hpp>

#include <array>
#include <numeric>

#include "bench.hpp"
#include "board.hpp"

namespace {

whorl::task<int> fib(int n) {
  if (n < 2) {
    co_return n;
  }
  const auto both = co_await whorl::when_all(fib(n - 1), fib(n - 2));
  co_return std::get<0>(both) + std::get<1>(both);
}

whorl::task<std::uint64_t> skynet(std::uint64_t first, std::uint64_t leaves) {
  if (leaves == 1) {
    co_return first;
  }
  const std::uint64_t step = leaves / 10;
  const auto sums =
      co_await whorl::when_all(10, [=](std::size_t i) { return skynet(first + i * step, step); });
  co_return std::accumulate(sums.begin(), sums.end(), std::uint64_t{0});
}

// The same two trees, with leaves that are values in place of coroutines.
namespace ready_leaves {

whorl::task<int> split(int n);

whorl::maybe_ready<int> fib(int n) {
  if (n < 2) {
    return n;
  }
  return split(n);
}

whorl::task<int> split(int n) {
  const auto both = co_await whorl::when_all(fib(n - 1), fib(n - 2));
  co_return std::get<0>(both) + std::get<1>(both);
}

whorl::task<std::uint64_t> split(std::uint64_t first, std::uint64_t step);

whorl::maybe_ready<std::uint64_t> skynet(std::uint64_t first, std::uint64_t leaves) {
  if (leaves == 1) {
    return first;
  }
  return split(first, leaves / 10);
}

whorl::task<std::uint64_t> split(std::uint64_t first, std::uint64_t step) {
  const auto sums =
      co_await whorl::when_all(10, [=](std::size_t i) { return skynet(first + i * step, step); });
  co_return std::accumulate(sums.begin(), sums.end(), std::uint64_t{0});
}

}  // namespace ready_leaves

whorl::task<int> queens(bench::board board) {
  if (board.full()) {
    co_return 1;
  }
  std::array<bench::board, bench::board::max_size> next;
  const std::size_t count = board.successors(next);
  if (count == 0) {
    co_return 0;
  }
  const auto counts =
      co_await whorl::when_all(count, [&](std::size_t i) { return queens(next[i]); });
  co_return std::accumulate(counts.begin(), counts.end(), 0);
}

bench::report time_tree(bench::request request, whorl::awaitable auto tree) {
  auto root = whorl::to_task(std::move(tree));
  whorl::runtime runtime{{.workers = request.workers}};
  return bench::timed([&] { return runtime.block_on(root); });
}

const bench::table fork_join{
    {"fib", [](bench::request r) { return time_tree(r, fib(static_cast<int>(r.size))); }},
    {"skynet", [](bench::request r) { return time_tree(r, skynet(0, r.size)); }},
    {"fib_ready",
     [](bench::request r) { return time_tree(r, ready_leaves::fib(static_cast<int>(r.size))); }},
    {"skynet_ready",
     [](bench::request r) { return time_tree(r, ready_leaves::skynet(0, r.size)); }},
    {"queens", [](bench::request r) { return time_tree(r, queens(bench::board{r.size})); }},
};

}  // namespace
