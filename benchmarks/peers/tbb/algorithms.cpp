#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/parallel_reduce.h>
#include <oneapi/tbb/parallel_sort.h>

#include <algorithm>
#include <functional>
#include <numeric>

#include "batch.hpp"
#include "workers.hpp"

namespace {

using bench::shape;
using indices = tbb::blocked_range<std::size_t>;

bench::report for_each_index(std::uint64_t size, shape form) {
  bench::map_batch batch{size, form};
  const bench::stopwatch watch;
  for (std::uint64_t round = 0; round < batch.rounds; ++round) {
    tbb::parallel_for(std::uint64_t{0}, size,
                      [output = batch.output.data(), work = batch.work](std::uint64_t i) {
                        output[i] = work(i);
                      });
  }
  return batch.check_output(watch.seconds());
}

bench::report reduce(std::uint64_t size, shape form) {
  const bench::map_batch batch{size, form};
  const auto add = [&, input = batch.input.data()](indices part, std::uint64_t sum) {
    return std::transform_reduce(input + part.begin(), input + part.end(), sum, std::plus{},
                                 batch.work);
  };
  std::uint64_t sum = 0;
  const bench::stopwatch watch;
  for (std::uint64_t round = 0; round < batch.rounds; ++round) {
    sum += tbb::parallel_reduce(indices{0, size}, std::uint64_t{0}, add, std::plus{});
  }
  return batch.check_sum(watch.seconds(), sum);
}

bench::report transform(std::uint64_t size, shape form) {
  bench::map_batch batch{size, form};
  const bench::stopwatch watch;
  for (std::uint64_t round = 0; round < batch.rounds; ++round) {
    tbb::parallel_for(indices{0, size}, [&, input = batch.input.data()](indices part) {
      std::transform(input + part.begin(), input + part.end(), &batch.output[part.begin()],
                     batch.work);
    });
  }
  return batch.check_output(watch.seconds());
}

bench::report sort(std::uint64_t size, shape form) {
  bench::sort_batch batch{size, form};
  double seconds = 0;
  for (std::uint64_t round = 0; round < batch.rounds; ++round) {
    batch.refill();
    const bench::stopwatch watch;
    tbb::parallel_sort(batch.keys);
    seconds += watch.seconds();
  }
  return batch.check(seconds);
}

template <auto Algorithm, shape Form>
bench::report run(bench::request request) {
  return with_workers(request, [&] { return Algorithm(request.size, Form); });
}

const bench::table algorithms{
    {"for", run<for_each_index, shape::even>},  {"for_skewed", run<for_each_index, shape::skewed>},
    {"reduce", run<reduce, shape::even>},       {"reduce_skewed", run<reduce, shape::skewed>},
    {"transform", run<transform, shape::even>}, {"transform_skewed", run<transform, shape::skewed>},
    {"sort", run<sort, shape::even>},           {"sort_skewed", run<sort, shape::skewed>},
};

}  // namespace
