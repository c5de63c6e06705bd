// Runs random programs on real threads, and checks whorl's promises in each.
//
//   test_stress SECONDS [FIRST_SEED [SEEDS]]
//
// It counts up from the first seed; with SEEDS, it goes round that many. A seed fixes the program
// and its runtime but not the threads' timing, so to see a failure again, go round its one seed.

#include <whorl/inspect/dump.hpp>

#include "stress/program.hpp"
#include "stress/world.hpp"

#include <unistd.h>

#include <array>
#include <charconv>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <limits>
#include <string_view>
#include <thread>

// A sanitizer's first report ends the run, by way of the handler that prints the seed.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" const char* __tsan_default_options() {
  return "halt_on_error=1:abort_on_error=1";
}
extern "C" const char* __asan_default_options() {
  return "abort_on_error=1";
}
extern "C" const char* __ubsan_default_options() {
  return "abort_on_error=1:print_stacktrace=1";
}
// NOLINTEND(bugprone-reserved-identifier)

namespace whorl::stress {
namespace {

using namespace std::chrono_literals;

std::atomic<std::uint64_t> running_seed{0};
tally programs_run;

void print_seed_and_die(int signal) {
  constexpr std::string_view words = "The stress test failed with seed ";
  std::array<char, 64> line{};
  char* end = std::to_chars(line.data() + words.copy(line.data(), words.size()), &line.back(),
                            running_seed.load(std::memory_order_relaxed))
                  .ptr;
  *end++ = '\n';
  [[maybe_unused]] const auto written = ::write(STDERR_FILENO, line.data(), end - line.data());
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void watch_for_hangs(const std::stop_token& stop) {
  constexpr auto look_interval = 100ms;
  constexpr auto patience = 10s;
  std::int64_t programs = 0;
  // It counts its own looks, so a pause of the whole process is no hang.
  for (auto stuck_for = 0ms; !stop.stop_requested(); stuck_for += look_interval) {
    std::this_thread::sleep_for(look_interval);
    if (const std::int64_t now_run = programs_run.value(); now_run != programs) {
      programs = now_run;
      stuck_for = 0ms;
    } else if (stuck_for >= patience) {
      ::alarm(5);  // In case the dump hangs too.
      std::fputs(dump_tasks().c_str(), stderr);
      require(false, "no program hangs");
    }
  }
}

std::uint64_t number_in(std::string_view text) {
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc{} || end != text.end() || number == 0) {
    std::fputs("usage: test_stress SECONDS [FIRST_SEED [SEEDS]], each a positive integer\n",
               stderr);
    std::exit(2);
  }
  return number;
}

void run_for(std::chrono::duration<double> length, std::uint64_t first_seed, std::uint64_t seeds) {
  for (const int fatal : {SIGABRT, SIGALRM, SIGBUS, SIGILL, SIGSEGV}) {
    // A sanitizer's own handler gives the better report.
    if (struct sigaction set{};
        ::sigaction(fatal, nullptr, &set) == 0 && set.sa_handler == SIG_DFL) {
      std::signal(fatal, print_seed_and_die);
    }
  }
  const std::jthread watchdog{watch_for_hangs};
  const clock::time_point began = clock::now();
  for (std::uint64_t i = 0; clock::now() - began < length; ++i) {
    running_seed.store(first_seed + i % seeds, std::memory_order_relaxed);
    run_program(first_seed + i % seeds);
    programs_run.add();
  }
  std::printf("%ld programs, %ld tasks, %ld operations\n", programs_run.value(), tasks_run.value(),
              operations_run.value());
}

}  // namespace
}  // namespace whorl::stress

int main(int argc, char** argv) {
  using whorl::stress::number_in;
  whorl::stress::run_for(
      std::chrono::duration<double>{number_in(argc > 1 && argc < 5 ? argv[1] : "")},
      argc > 2 ? number_in(argv[2]) : 1,
      argc > 3 ? number_in(argv[3]) : std::numeric_limits<std::uint64_t>::max());
}
