// What every C++ contender shares: the contract of benchmarks/README.md, and its instruments.
#pragma once

#include <atomic>
#include <chrono>
#include <concepts>
#include <cstdint>
#include <future>
#include <initializer_list>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace bench {

/// The numbers on the command line.
struct request {
  unsigned workers;
  std::uint64_t size;
};

/// The line that a run prints. The harness knows what `result` must be, and checks it.
struct report {
  std::uint64_t result;
  std::map<std::string, double> metrics;
};

/// A workload under the name that selects it on the command line.
struct workload {
  std::string_view name;
  report (*run)(request);
};

/// Adds workloads to the program. Define one at namespace scope in each table's file.
struct table {
  table(std::initializer_list<workload> workloads);
};

/// Measures the time since it was made.
class stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(clock::now() - start_).count(); }

  /// Reports `result`, and the `seconds` so far.
  report report_of(std::uint64_t result) const { return {result, {{"seconds", seconds()}}}; }

 private:
  using clock = std::chrono::steady_clock;
  clock::time_point start_ = clock::now();
};

/// Reports what `work` returns, and the `seconds` that it takes.
report timed(std::invocable auto&& work) {
  const stopwatch watch;
  return watch.report_of(static_cast<std::uint64_t>(work()));
}

/// Calls `step` so many times, and adds up what it returns.
std::uint64_t sum_of(std::uint64_t times, std::invocable auto step) {
  std::uint64_t sum = 0;
  for (std::uint64_t i = 0; i < times; ++i) {
    sum += step();
  }
  return sum;
}

/// Gives `count` small jobs to `post`, and waits until they have run. Returns how many did.
std::uint64_t post_and_wait(std::uint64_t count, auto post) {
  std::atomic<std::uint64_t> done{0};
  std::promise<std::uint64_t> last;
  std::future<std::uint64_t> all_done = last.get_future();
  for (std::uint64_t i = 0; i < count; ++i) {
    post([&done, &last, count] {
      if (++done == count) {
        std::promise<std::uint64_t>{std::move(last)}.set_value(count);
      }
    });
  }
  return all_done.get();
}

/// The resident memory of this process.
double resident_bytes();

/// The threads of this process, io_uring's kernel workers included.
double thread_count();

/// The smallest sample that at least `fraction` of the samples do not exceed; 0 without samples.
double percentile(std::vector<double> samples, double fraction);

/// Tells the harness where a server listens.
void announce_port(std::uint16_t port);

/// Tells the harness that the set-up is over.
void announce_ready();

/// Returns what a system call returned, or throws `errno` with the name of the operation.
int checked(long returned, const char* operation);

/// Prints the line of a report.
void print(const report& outcome);

/// Prints the report and ends the process at once, for a workload whose tasks are still asleep.
[[noreturn]] void finish(const report& outcome);

}  // namespace bench
