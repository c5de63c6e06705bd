// What every C++ contender shares: the contract of benchmarks/README.md, and its instruments.
#pragma once

#include <chrono>
#include <concepts>
#include <cstdint>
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

 private:
  using clock = std::chrono::steady_clock;
  clock::time_point start_ = clock::now();
};

/// Reports what `work` returns, and the `seconds` that it takes.
report timed(std::invocable auto&& work) {
  const stopwatch watch;
  const auto result = static_cast<std::uint64_t>(work());
  return {result, {{"seconds", watch.seconds()}}};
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
