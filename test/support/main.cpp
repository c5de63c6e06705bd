// Catch2's main, with a watchdog over each test case. It also names the seed of one that fails.

#define CATCH_CONFIG_RUNNER
#include "support/catch.hpp"
#include "support/schedule.hpp"

#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <iostream>
#include <string>
#include <utility>

namespace {

constexpr unsigned seconds_per_test = 60;

std::string last_words;

class watchdog final : public
#if CATCH_VERSION_MAJOR >= 3
                       Catch::EventListenerBase
#else
                       Catch::TestEventListenerBase
#endif
{
 public:
#if CATCH_VERSION_MAJOR >= 3
  using EventListenerBase::EventListenerBase;
#else
  using TestEventListenerBase::TestEventListenerBase;
#endif

  void testCaseStarting(const Catch::TestCaseInfo& test) override {
    last_words = "watchdog: this test hangs: " + test.name + "\n";
    ::alarm(seconds_per_test);
  }

  void sectionStarting(const Catch::SectionInfo& /*section*/) override {}

  void sectionEnded(const Catch::SectionStats& section) override {
    if (const auto seed = std::exchange(whorl::test::seed_under_test, 0);
        seed != 0 && section.assertions.failed != 0) {
      std::cout << "That was simulated with seed " << seed << ".\n\n";
    }
  }
};

}  // namespace

CATCH_REGISTER_LISTENER(watchdog)

int main(int argc, char** argv) {
  std::signal(SIGALRM, [](int /*signal*/) {
    [[maybe_unused]] const auto written =
        ::write(STDERR_FILENO, last_words.data(), last_words.size());
    std::abort();
  });
  return Catch::Session{}.run(argc, argv);
}
