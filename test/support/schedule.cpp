#include "support/schedule.hpp"

#include "support/catch.hpp"

#include <array>
#include <cstdlib>
#include <string>

namespace whorl::test {
namespace {

std::size_t seed_count() {
  const char* const asked = std::getenv("WHORL_TEST_SEEDS");  // NOLINT(concurrency-mt-unsafe)
  return asked != nullptr ? std::stoul(asked) : 200;
}

schedule seeded_schedule(std::uint64_t seed) {
  seed_under_test = seed;
  return {{}, seed};
}

}  // namespace

schedule each_seed() {
  return seeded_schedule(GENERATE(range(std::size_t{1}, seed_count() + 1)));
}

schedule each_schedule() {
  static constexpr std::array<std::size_t, 3> worker_counts{1, 2, 8};
  const std::size_t index = GENERATE(range(std::size_t{0}, worker_counts.size() + seed_count()));
  if (index >= worker_counts.size()) {
    return seeded_schedule(index - worker_counts.size() + 1);
  }
  return {{.workers = worker_counts[index]}};
}

}  // namespace whorl::test
