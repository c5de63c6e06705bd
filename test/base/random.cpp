#include <whorl/base/random.hpp>

#include "support/catch.hpp"

#include <set>
#include <thread>

namespace whorl::test {
namespace {

TEST_CASE("a seeded thread repeats its random choices, and unseeded threads differ") {
  detail::seed_random(0);
  const std::uint64_t first = detail::random_bits();
  std::set<std::uint64_t> firsts{first};
  for (int i = 0; i < 2; ++i) {
    std::thread{[&] { firsts.insert(detail::random_bits()); }}.join();
  }
  CHECK(firsts.size() == 3);
  detail::seed_random(0);
  CHECK(detail::random_bits() == first);
}

TEST_CASE("random choices cover their range and stay inside it") {
  detail::seed_random(1);
  std::set<std::uint64_t> whole;
  std::set<std::uint64_t> thirds;
  for (int i = 0; i < 100; ++i) {
    whole.insert(detail::random_below(3));
    thirds.insert(static_cast<std::uint64_t>(3 * detail::random_fraction()));
  }
  CHECK(whole == std::set<std::uint64_t>{0, 1, 2});
  CHECK(thirds == whole);
}

}  // namespace
}  // namespace whorl::test
