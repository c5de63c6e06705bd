#include <whorl/scope/parallel_sort.hpp>

#include "support/interruption.hpp"

#include <deque>
#include <memory>
#include <numeric>

namespace whorl::test {
namespace {

using boxed_key = std::unique_ptr<int>;

std::vector<boxed_key> shuffled_boxes(std::size_t size, std::minstd_rand& random) {
  std::vector<boxed_key> boxes(size);
  std::ranges::generate(boxes, [next = 0]() mutable { return std::make_unique<int>(next++); });
  std::ranges::shuffle(boxes, random);
  return boxes;
}

bool holds_every_box(const std::vector<boxed_key>& boxes) {
  std::vector<bool> seen(boxes.size());
  for (const boxed_key& box : boxes) {
    if (box) {
      seen[*box] = true;
    }
  }
  return std::ranges::count(seen, false) == 0;
}

TEST_CASE("parallel_sort agrees with std::sort on every pattern and size") {
  runtime rt{each_worker_count()};
  std::minstd_rand random{1};
  const std::vector<std::function<int(int, int)>> patterns{
      [&](int, int) { return static_cast<int>(random()); },
      [&](int, int) { return static_cast<int>(random() % 3); },
      [](int, int) { return 0; },
      [](int i, int) { return i; },
      [](int i, int) { return -i; },
      [](int i, int size) { return std::min(i, size - i); },
      [](int i, int size) { return (i + 1) % size; }};
  for (const auto& pattern : patterns) {
    for (const int size : {0, 1, 2, 3, 12, 13, 65, 300, 5'000}) {
      std::vector<int> keys(size);
      std::ranges::generate(keys, [&, i = 0]() mutable { return pattern(i++, size); });
      std::vector<int> expected = keys;
      std::ranges::sort(expected);
      rt.block_on(parallel_sort(keys.begin(), keys.end()));
      CHECK((keys == expected));
    }
  }
  std::deque<std::string> words{"b", "c", "a"};
  rt.block_on(parallel_sort(words, std::greater{}));
  CHECK(words == std::deque<std::string>{"c", "b", "a"});
}

TEST_CASE("no input makes parallel_sort quadratic") {
  constexpr int size = 4'096;
  int comparisons = 0;
  std::vector<int> keys(size);
  std::iota(keys.begin(), keys.end(), 0);
  SECTION("McIlroy's adversary, which makes up the order so that every pivot is bad") {
    // The first two are out of order, or the adversary would be found sorted.
    std::vector<int> rank(size, size);
    rank[0] = 1;
    rank[1] = 0;
    int ranked = 2;
    int suspect = 0;
    run({.workers = 1}, parallel_sort(keys, [&](int a, int b) {
          ++comparisons;
          if (rank[a] == size && rank[b] == size) {
            rank[a == suspect ? a : b] = ranked++;
          }
          if (rank[a] == size || rank[b] == size) {
            suspect = rank[a] == size ? a : b;
          }
          return rank[a] < rank[b];
        }));
    CHECK(std::ranges::is_sorted(keys, {}, [&](int key) { return rank[key]; }));
    CHECK(comparisons > 2 * size * 12);  // It did force the fallback.
    CHECK(comparisons < 5 * size * 12);
  }
  SECTION("few distinct keys") {
    run({.workers = 1},
        parallel_sort(keys, [&](int a, int b) { return ++comparisons, a % 2 < b % 2; }));
    CHECK(comparisons < 25 * size);
  }
}

TEST_CASE("a comparison that is no ordering loses no element") {
  std::minstd_rand random{1};
  std::vector<boxed_key> boxes = shuffled_boxes(1'000, random);
  runtime rt{each_worker_count()};
  for (const int modulus : {1, 2, 7}) {
    rt.block_on(parallel_sort(boxes, [=](const boxed_key& a, const boxed_key& b) {
      return (*a * 3 + *b) % modulus == 0;
    }));
    CHECK(holds_every_box(boxes));
  }
}

TEST_CASE("a sort that is interrupted or throws keeps every element") {
  std::atomic<int> wrong{0};
  run(each_worker_count(), seeded_rounds(20, [&](std::minstd_rand& random) -> task<> {
        std::vector<boxed_key> boxes = shuffled_boxes(random() % 200, random);
        std::atomic<int> fuse{static_cast<int>(random() % 2'000)};
        const auto compare = [&](const boxed_key& a, const boxed_key& b) {
          if (fuse-- == 0) {
            throw std::runtime_error{"fuse"};
          }
          return *a < *b;
        };
        try {
          const bool is_whole =
              co_await survives_interruption(random(), parallel_sort(boxes, compare));
          const auto key = [](const boxed_key& box) { return *box; };
          wrong +=
              static_cast<int>(fuse < 0 || (is_whole && !std::ranges::is_sorted(boxes, {}, key)));
        } catch (const std::runtime_error&) {
          wrong += static_cast<int>(fuse >= 0);
        }
        wrong += static_cast<int>(!holds_every_box(boxes));
      }));
  CHECK(wrong == 0);
}

}  // namespace
}  // namespace whorl::test
