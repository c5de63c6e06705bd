#include <whorl/runtime/run.hpp>
#include <whorl/scope/parallel.hpp>
#include <whorl/scope/parallel_sort.hpp>

#include <functional>

#include "batch.hpp"

namespace {

using bench::shape;

whorl::task<bench::report> for_each_index(std::uint64_t size, shape form) {
  bench::map_batch batch{size, form};
  const auto body = [output = batch.output.data(), work = batch.work](std::uint64_t i) {
    output[i] = work(i);
  };
  const bench::stopwatch watch;
  for (std::uint64_t round = 0; round < batch.rounds; ++round) {
    co_await whorl::parallel_for(0, size, body);
  }
  co_return batch.check_output(watch.seconds());
}

whorl::task<bench::report> reduce(std::uint64_t size, shape form) {
  const bench::map_batch batch{size, form};
  std::uint64_t sum = 0;
  const bench::stopwatch watch;
  for (std::uint64_t round = 0; round < batch.rounds; ++round) {
    sum += co_await whorl::parallel_reduce(batch.input, std::uint64_t{0}, std::plus{}, batch.work);
  }
  co_return batch.check_sum(watch.seconds(), sum);
}

whorl::task<bench::report> transform(std::uint64_t size, shape form) {
  bench::map_batch batch{size, form};
  const bench::stopwatch watch;
  for (std::uint64_t round = 0; round < batch.rounds; ++round) {
    co_await whorl::parallel_transform(batch.input, batch.output, batch.work);
  }
  co_return batch.check_output(watch.seconds());
}

whorl::task<bench::report> sort(std::uint64_t size, shape form) {
  bench::sort_batch batch{size, form};
  double seconds = 0;
  for (std::uint64_t round = 0; round < batch.rounds; ++round) {
    batch.refill();
    const bench::stopwatch watch;
    co_await whorl::parallel_sort(batch.keys);
    seconds += watch.seconds();
  }
  co_return batch.check(seconds);
}

template <auto Algorithm, shape Form>
bench::report measure(bench::request request) {
  return whorl::run({.workers = request.workers}, Algorithm(request.size, Form));
}

const bench::table algorithms{
    {"for", measure<for_each_index, shape::even>},
    {"for_skewed", measure<for_each_index, shape::skewed>},
    {"reduce", measure<reduce, shape::even>},
    {"reduce_skewed", measure<reduce, shape::skewed>},
    {"transform", measure<transform, shape::even>},
    {"transform_skewed", measure<transform, shape::skewed>},
    {"sort", measure<sort, shape::even>},
    {"sort_skewed", measure<sort, shape::skewed>},
};

}  // namespace
