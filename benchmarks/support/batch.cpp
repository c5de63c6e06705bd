#include "batch.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

namespace bench {
namespace {

// Small inputs are repeated until the clock can see them; tiny ones, which only check, are not.
std::uint64_t rounds_for(std::uint64_t size, std::uint64_t elements) {
  return std::max<std::uint64_t>(std::min(size, elements / size), 1);
}

report per_round(std::uint64_t result, double seconds, std::uint64_t rounds) {
  return {result, {{"seconds", seconds / static_cast<double>(rounds)}}};
}

std::uint64_t total_of(const std::vector<std::uint64_t>& values, auto function) {
  return std::transform_reduce(values.begin(), values.end(), std::uint64_t{0}, std::plus{},
                               function);
}

}  // namespace

map_batch::map_batch(std::uint64_t size, shape form)
    : rounds{rounds_for(size, form == shape::skewed ? 20'000'000 : 200'000'000)},
      work{form == shape::skewed ? size - size / 64 : size},
      input(size),
      output(size, 1) {
  std::iota(input.begin(), input.end(), 0);
}

report map_batch::check_output(double seconds) const {
  const auto right = std::ranges::count_if(input, [&](auto i) { return output[i] == work(i); });
  return per_round(static_cast<std::uint64_t>(right), seconds, rounds);
}

report map_batch::check_sum(double seconds, std::uint64_t sum) const {
  return per_round(sum == total_of(input, work) * rounds ? input.size() : 0, seconds, rounds);
}

sort_batch::sort_batch(std::uint64_t size, shape form)
    : rounds{rounds_for(size, 2'000'000)}, keys(size), form_{form} {}

void sort_batch::refill() {
  for (auto& key : keys) {
    key = mix(mix(++drawn_));
    if (form_ == shape::skewed && key % 10 != 0) {
      key = mix(key >> 60);
    }
  }
  fingerprint_ = total_of(keys, mix);
}

report sort_batch::check(double seconds) const {
  const bool right = std::ranges::is_sorted(keys) && total_of(keys, mix) == fingerprint_;
  return per_round(right ? keys.size() : 0, seconds, rounds);
}

}  // namespace bench
