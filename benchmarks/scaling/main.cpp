// scaling_counts                 prints the table of docs/scaling.md
// scaling_counts NAME            the same, for the workloads whose names start so
// scaling_counts NAME WORKERS    one run of each, and the code that wrote most to shared lines

#include "machine.hpp"
#include "workloads.hpp"

#include <fmt/format.h>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <string>
#include <vector>

namespace scaling {
namespace {

void print_worst_writers(const machine::counts& counted, double tasks) {
  std::vector<std::pair<std::uint64_t, std::uintptr_t>> ranked;
  ranked.reserve(counted.writers.size());
  for (const auto& [code, writes] : counted.writers) {
    ranked.emplace_back(writes, code);
  }
  std::ranges::sort(ranked, std::greater{});
  ranked.resize(std::min<std::size_t>(ranked.size(), 8));
  for (const auto& [writes, code] : ranked) {
    fmt::print("{:.3f} a task:\n", static_cast<double>(writes) / tasks);
    std::fflush(stdout);
    const std::string ask =
        fmt::format("addr2line -Cfips -e /proc/{}/exe {:x}", ::getpid(), code - 1);
    if (std::system(ask.c_str()) != 0) {
      fmt::print("{:x}\n", code);
    }
  }
}

void print_row(const workload& work, std::size_t workers, bool names_writers) {
  machine::switch_on();
  subject& on = start_subject(workers);
  machine::take_counts();
  const auto tasks = static_cast<double>(work.run(on));
  const machine::counts counted = machine::take_counts();
  fmt::print("| {} | {} |", work.name, workers);
  for (const std::uint64_t total :
       {counted.shared_writes, counted.writes_to_hottest_line, counted.remote_reads,
        counted.wake_ups, counted.steal_attempts}) {
    fmt::print(" {:.3f} |", static_cast<double>(total) / tasks);
  }
  fmt::print("\n");
  if (names_writers) {
    print_worst_writers(counted, tasks);
  }
}

/// The machine cannot be switched off, so each row has a process of its own.
bool succeeds_in_a_child(const std::function<void()>& action) {
  std::fflush(stdout);
  const pid_t child = ::fork();
  if (child == 0) {
    // Its threads take turns, which is several times cheaper on one processor.
    cpu_set_t here{};
    unsigned processor = 0;
    ::getcpu(&processor, nullptr);
    CPU_SET(processor, &here);
    ::sched_setaffinity(0, sizeof here, &here);
    action();
    std::fflush(stdout);
    ::_exit(EXIT_SUCCESS);
  }
  int status = 0;
  return ::waitpid(child, &status, 0) == child && status == 0;
}

}  // namespace
}  // namespace scaling

int main(int count, char** arguments) {
  const std::string_view wanted = count > 1 ? arguments[1] : "";
  const bool is_one_run = count > 2;
  const std::vector<std::size_t> sizes =
      is_one_run ? std::vector{std::stoul(arguments[2])} : std::vector<std::size_t>{2, 8, 32, 64};
  fmt::print(
      "| Workload | Workers | Shared writes | To one line | Remote reads | Wake-ups | Steal tries "
      "|\n"
      "|---|--:|--:|--:|--:|--:|--:|\n");
  for (const scaling::workload& work : scaling::workloads()) {
    for (const std::size_t workers : sizes) {
      const auto print = [&] { scaling::print_row(work, workers, is_one_run); };
      if (work.name.starts_with(wanted) && !scaling::succeeds_in_a_child(print)) {
        fmt::print(stderr, "\"{}\" failed with {} workers\n", work.name, workers);
        return EXIT_FAILURE;
      }
    }
  }
}
