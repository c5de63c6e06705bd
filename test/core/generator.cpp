#include <whorl/core/generator.hpp>

#include "support/support.hpp"

#include <memory>

namespace whorl::test {
namespace {

static_assert(std::ranges::input_range<generator<int>> && std::ranges::view<generator<int>>);
static_assert(std::same_as<std::ranges::range_reference_t<generator<int&>>, int&>);

generator<int> naturals(std::atomic<int>& live) {
  const counted local{live};
  for (int i = 0;; ++i) {
    co_yield i;
  }
}

TEST_CASE("a generator is lazy, works with views, and destroys its locals when it is dropped") {
  std::atomic<int> live{0};
  std::vector<int> seen;
  {
    auto odd =
        naturals(live) | std::views::filter([](int i) { return i % 2 == 1; }) | std::views::take(3);
    CHECK(live == 0);
    std::ranges::copy(odd, std::back_inserter(seen));
    CHECK(live == 1);
  }
  CHECK(live == 0);
  CHECK(seen == std::vector{1, 3, 5});
}

TEST_CASE("a generator moves rvalues, copies lvalues and lends references") {
  const auto owners = []() -> generator<std::unique_ptr<int>> {
    co_yield std::make_unique<int>(4);
  };
  const std::unique_ptr<int> taken = *owners().begin();
  CHECK(*taken == 4);

  std::string kept(100, 'x');
  const auto copies = [&]() -> generator<std::string> { co_yield kept; };
  const std::string copy = *copies().begin();
  CHECK(copy == kept);

  const auto loans = [&]() -> generator<const std::string&> {
    co_yield kept;
    co_yield kept + "y";
  };
  auto lent = loans();
  auto at = lent.begin();
  CHECK(&*at == &kept);
  CHECK(*++at == kept + "y");
  CHECK((++at == lent.end()));
}

TEST_CASE("a generator's exception reaches its consumer, and misuse is refused") {
  const auto failing = []() -> generator<int> {
    co_yield 1;
    throw std::runtime_error{"dry"};
  };
  auto numbers = failing();
  auto at = numbers.begin();
  CHECK_THROWS_WITH(++at, "dry");
  CHECK((at == numbers.end()));
  CHECK_THROWS_AS(*at, usage_error);
  CHECK_THROWS_AS(++at, usage_error);
  CHECK_THROWS_AS(numbers.begin(), usage_error);
}

}  // namespace
}  // namespace whorl::test
