#include "faults/sweep.hpp"

#include "io/open_numbers.hpp"

#include <execinfo.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <csignal>
#include <cstdio>
#include <cstring>
#include <map>

// Null without LeakSanitizer, which also sees what C libraries have allocated.
extern "C" [[gnu::weak]] int __lsan_do_recoverable_leak_check();  // NOLINT

namespace whorl::test {
namespace {

constexpr unsigned seconds_per_trial = 30;
constexpr std::size_t long_spell = 6;
constexpr int most_complaints = 5;
constexpr int most_descriptors = 256;

/// What a trial's process shares with the test's.
struct trial {
  injection plan;
  std::size_t workers;
  std::atomic<bool> fault_is_reported{false};
  std::atomic<bool> has_other_error{false};
  std::array<char, 256> other_error{};
  std::array<char, 512> complaint{};
};

/// Null outside a trial's process.
constinit trial* this_trial = nullptr;

[[noreturn]] void fail_trial(const char* complaint, const char* detail = "") noexcept {
  detail::invariant(this_trial != nullptr, complaint);
  std::snprintf(this_trial->complaint.data(), this_trial->complaint.size(), "%s%s", complaint,
                detail);
  ::_exit(1);
}

void note_other_error(const char* message) noexcept {
  if (!this_trial->has_other_error.exchange(true)) {
    std::snprintf(this_trial->other_error.data(), this_trial->other_error.size(), "%s", message);
  }
}

runtime_options trial_options(std::size_t workers) {
  return {.workers = workers, .on_error = note_error, .stalls = {.threshold = 1h}};
}

void play_with_fault(const scenario& subject, runtime& rt) {
  try {
    const injecting faults{this_trial->plan};
    subject.play(rt);
  } catch (const std::exception& error) {
    if (this_trial->plan.kind.wanted == fault::verdict::must_recover) {
      fail_trial("it did not recover: ", error.what());
    }
    note_error(std::current_exception());
  }
}

void hold_trial(const scenario& subject) {
  const std::ptrdiff_t descriptors = count_own("fd");
  const std::ptrdiff_t blocks = live_blocks();
  const std::ptrdiff_t inheritable = inheritable_descriptors();
  try {
    runtime rt{trial_options(this_trial->workers)};
    play_with_fault(subject, rt);
    subject.play(rt);
  } catch (const std::exception& error) {
    fail_trial("it failed again without the fault: ", error.what());
  }
  if (this_trial->has_other_error && !fault_is_reported()) {
    fail_trial("no error names the fault: ", this_trial->other_error.data());
  }
  verify(live_blocks() <= blocks, "no memory is left");
  verify(count_own("fd") == descriptors, "no descriptor is left");
  verify(inheritable_descriptors() == inheritable, "every descriptor is close-on-exec");
  verify(live_threads() == 0, "no thread is left");
  verify(::waitpid(-1, nullptr, WNOHANG) < 0, "no child is left");
  verify(__lsan_do_recoverable_leak_check == nullptr || __lsan_do_recoverable_leak_check() == 0,
         "no memory of a C library is left");
}

struct trial_result {
  std::size_t faults_fired;
  std::string complaint;
};

std::string explain(const trial& failed, int status) {
  std::string text = fmt::format("{} in call {} ({} in a row, {} workers): ", failed.plan.kind.name,
                                 failed.plan.first, failed.plan.in_a_row, failed.workers);
  if (WIFEXITED(status)) {
    text += failed.complaint.front() != '\0' ? failed.complaint.data() : "it exited";
  } else {
    text += WTERMSIG(status) == SIGALRM ? "it hangs" : ::sigdescr_np(WTERMSIG(status));
  }
  char** const names = ::backtrace_symbols(failed.plan.stack.data(), failed.plan.stack_depth);
  for (const char* const name : std::span(names, failed.plan.stack_depth)) {
    text += fmt::format("\n{}", std::strrchr(name, '/'));
  }
  std::free(names);  // NOLINT(bugprone-multi-level-implicit-pointer-conversion)
  return text;
}

trial_result fork_trial(const scenario& subject, const fault& kind, std::size_t first,
                        std::size_t in_a_row, std::size_t workers) {
  static void* const shared =
      ::mmap(nullptr, sizeof(trial), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  trial& record =
      *::new (shared) trial{{kind, first, in_a_row}, std::max(workers, subject.workers)};
  const pid_t child = ::fork();
  if (child == 0) {
    for (const int number : {SIGABRT, SIGALRM}) {
      std::signal(number, SIG_DFL);
    }
    ::alarm(seconds_per_trial);
    this_trial = &record;
    [&]() noexcept { hold_trial(subject); }();
    ::_exit(0);
  }
  ::alarm(2 * seconds_per_trial);  // The watchdog is for a trial, and not for a whole sweep.
  int status = 0;
  REQUIRE(::waitpid(child, &status, 0) == child);
  return {record.plan.fired, status == 0 ? "" : explain(record, status)};
}

task<> wait_on_a_pipe() {
  io::pipe_ends ends = io::make_pipe();
  std::ignore = co_await as_result(with_timeout(100us, ends.reader.receive()));
}

/// Has the library make what it keeps for the life of the process, so that no trial takes that for
/// a leak. True if it uses io_uring.
bool warm_up(const scenario& subject) {
  std::array<void*, 1> stack{};
  ::backtrace(stack.data(), 1);
  for (int fd = 0; fd < most_descriptors; ++fd) {
    detail::open_numbers::note(fd, 0);
  }
  runtime rt{trial_options(subject.workers)};
  rt.block_on(wait_on_a_pipe());
  subject.play(rt);
  return rt.backend().kind == backend::io_uring;
}

std::size_t stride() {
  const char* const asked = std::getenv("WHORL_TEST_FAULT_STRIDE");
  return asked != nullptr ? std::max(std::stoul(asked), 1UL) : 1;
}

/// Prints, at the end, how many trials each fault had.
struct tally {
  ~tally() {
    for (const auto& [name, count] : trials) {
      fmt::print("{:6} trials of {}\n", count, name);
    }
  }
  std::map<std::string_view, std::size_t> trials;
} all_sweeps;

/// Gives the number of trials in which the fault fired.
std::size_t sweep_once(const scenario& subject, const fault& kind, std::size_t in_a_row,
                       std::size_t workers) {
  std::size_t trials = 0;
  int complaints = 0;
  // With a stride, the two sweeps of a fault take different calls.
  for (std::size_t first = in_a_row == 1 ? 1 : 1 + stride() / 2; complaints < most_complaints;
       first += stride(), ++trials) {
    const auto [faults_fired, complaint] = fork_trial(subject, kind, first, in_a_row, workers);
    if (!complaint.empty()) {
      ++complaints;
      FAIL_CHECK(complaint);
    }
    if (faults_fired == 0) {
      break;
    }
  }
  return trials;
}

}  // namespace

scenario::scenario(std::function<void(runtime&)> body, std::size_t least_workers)
    : play{std::move(body)}, workers{least_workers} {}

scenario::scenario(task<> (*body)()) : scenario{[body](runtime& rt) { rt.block_on(body()); }} {}

std::size_t sweep_cold(const scenario& subject, const fault& kind) {
  const std::size_t trials =
      sweep_once(subject, kind, 1, 1) + sweep_once(subject, kind, long_spell, 2);
  all_sweeps.trials[kind.name] += trials;
  return trials;
}

void sweep(const scenario& subject, const std::vector<fault>& certain,
           const std::vector<fault>& possible) {
  const bool has_ring = warm_up(subject);
  for (const std::vector<fault>* const faults : {&certain, &possible}) {
    for (const fault& kind : *faults) {
      if (has_ring || !kind.needs_ring()) {
        INFO(kind.name);
        const bool has_fired = sweep_cold(subject, kind) != 0;
        CHECK((has_fired || faults == &possible));
      }
    }
  }
}

std::string complaint_about(const scenario& subject, const fault& kind, std::size_t first) {
  warm_up(subject);
  return fork_trial(subject, kind, first, 1, 1).complaint;
}

void verify(bool holds, const char* claim) noexcept {
  if (!holds) {
    fail_trial(this_trial != nullptr ? "it is untrue that " : claim, claim);
  }
}

void note_error(const std::exception_ptr& error) noexcept {
  verify(this_trial != nullptr, "nothing fails without a fault");
  const fault& kind = this_trial->plan.kind;
  try {
    std::rethrow_exception(error);
  } catch (const std::bad_alloc&) {
    verify(kind.error == ENOMEM, "only a lack of memory gives bad_alloc");
    this_trial->fault_is_reported = true;
  } catch (const std::system_error& thrown) {
    // One failure may bring on others, as when a peer finds its connection closed.
    if (thrown.code() == static_cast<std::errc>(kind.error)) {
      this_trial->fault_is_reported = true;
    } else {
      note_other_error(thrown.what());
    }
  } catch (const std::exception& thrown) {
    fail_trial("the error is of the wrong type: ", thrown.what());
  }
}

bool fault_is_reported() noexcept {
  return this_trial != nullptr && this_trial->fault_is_reported;
}

}  // namespace whorl::test
