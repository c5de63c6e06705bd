// Catch2's main, with a watchdog over each test case.

#define CATCH_CONFIG_RUNNER
#include "support/catch.hpp"

#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <string>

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
