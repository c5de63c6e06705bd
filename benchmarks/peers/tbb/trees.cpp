#include "trees.hpp"

#include <oneapi/tbb/parallel_invoke.h>

#include "workers.hpp"

namespace {

template <bench::split Split, std::size_t Bytes>
std::uint64_t count_leaves(const std::uint64_t* leaves) {
  if (*leaves == 1) {
    return 1;
  }
  const bench::scratch<Bytes> lent{*leaves, Split(*leaves)};
  std::uint64_t left = 0;
  std::uint64_t right = 0;
  tbb::parallel_invoke([&] { left = count_leaves<Split, Bytes>(&lent.words.front()); },
                       [&] { right = count_leaves<Split, Bytes>(&lent.words.back()); });
  return left + right;
}

template <bench::split Split, std::size_t Bytes>
bench::report tree(bench::request request) {
  return with_workers(request, [&] {
    return bench::timed([&] { return count_leaves<Split, Bytes>(&request.size); });
  });
}

const bench::table trees{
    {"large_frames", tree<bench::in_half, 16'384>},
    {"unbalanced", tree<bench::unevenly, 16>},
};

}  // namespace
