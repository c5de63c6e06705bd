// How a `command` becomes a process.

#include <whorl/io/command.hpp>

#include <whorl/core/environment.hpp>
#include <whorl/sched/blocking.hpp>

#include "io/raw_pipe.hpp"
#include "io/running_process.hpp"
#include "io/system_failure.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

namespace whorl::io {
namespace {

/// The arguments of one `posix_spawn`. The first step that fails decides the result.
class spawn_plan {
 public:
  spawn_plan() noexcept {
    ::posix_spawn_file_actions_init(&actions_);
    ::posix_spawnattr_init(&attributes_);
  }
  spawn_plan(const spawn_plan&) = delete;
  spawn_plan& operator=(const spawn_plan&) = delete;
  ~spawn_plan() {
    ::posix_spawnattr_destroy(&attributes_);
    ::posix_spawn_file_actions_destroy(&actions_);
  }

  /// Gives our end of the child's stream `number`, if that is a pipe.
  descriptor connect(int number, stdio wanted, const std::string& name) {
    if (wanted == stdio::null) {
      note(::posix_spawn_file_actions_addopen(&actions_, number, "/dev/null", O_RDWR, 0));
    } else if (wanted == stdio::pipe) {
      detail::raw_pipe made{name};
      const bool is_input = number == STDIN_FILENO;
      pass_on((is_input ? made.reader : made.writer).get(), number);
      return descriptor::adopt(std::move(is_input ? made.writer : made.reader), name);
    } else if (wanted == stdio::output) {
      note(::posix_spawn_file_actions_adddup2(&actions_, STDOUT_FILENO, number));
    } else if (wanted != stdio::inherit) {
      pass_on(static_cast<int>(wanted), number);
    }
    return {};
  }

  void start_in(const std::filesystem::path& directory) noexcept {
    note(::posix_spawn_file_actions_addchdir_np(&actions_, directory.c_str()));
  }

  /// Gives zero, or the error.
  int spawn(pid_t& id, std::vector<std::string> words, std::vector<std::string> variables,
            bool own_group) {
    // Other libraries' descriptors need not be close-on-exec.
    note(::posix_spawn_file_actions_addclosefrom_np(&actions_, STDERR_FILENO + 1));
    sigset_t signals;
    ::sigemptyset(&signals);
    ::posix_spawnattr_setsigmask(&attributes_, &signals);
    ::sigaddset(&signals, SIGPIPE);
    ::posix_spawnattr_setsigdefault(&attributes_, &signals);
    constexpr short flags = POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF;
    ::posix_spawnattr_setflags(&attributes_, own_group ? flags | POSIX_SPAWN_SETPGROUP : flags);

    const std::vector<char*> argv = pointers_to(words);
    const std::vector<char*> envp = pointers_to(variables);
    return error_ != 0
               ? error_
               : ::posix_spawnp(&id, argv[0], &actions_, &attributes_, argv.data(), envp.data());
  }

 private:
  void note(int error) noexcept { error_ = error_ != 0 ? error_ : error; }

  /// Goes through a copy above the standard three, which earlier steps may have replaced.
  void pass_on(int ours, int number) {
    unique_fd copy{::fcntl(ours, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)};
    note(copy ? ::posix_spawn_file_actions_adddup2(&actions_, copy.get(), number) : errno);
    far_ends_.push_back(std::move(copy));
  }

  static std::vector<char*> pointers_to(std::vector<std::string>& words) {
    std::vector<char*> pointers(words.size() + 1);
    std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
    return pointers;
  }

  posix_spawn_file_actions_t actions_{};
  posix_spawnattr_t attributes_{};
  std::vector<unique_fd> far_ends_;
  int error_ = 0;
};

}  // namespace

std::vector<std::string> command::variables() const {
  std::vector<std::string> all;
  for (char** ours = environ; inherits_environment_ && ours != nullptr && *ours != nullptr;
       ++ours) {
    const std::string_view variable = *ours;
    if (!environment_.contains(variable.substr(0, variable.find('=')))) {
      all.emplace_back(variable);
    }
  }
  for (const auto& [name, value] : environment_) {
    if (value) {
      all.push_back(name + '=' + *value);
    }
  }
  return all;
}

outcome<child_process> command::start_on_this_thread() const {
  const std::string& program = words_.front();
  std::vector<std::string> settings = variables();
  const auto has_nul = [](const std::string& word) { return word.find('\0') != std::string::npos; };
  if (std::ranges::any_of(words_, has_nul) || std::ranges::any_of(settings, has_nul) ||
      has_nul(directory_.native())) {
    return failure{std::errc::invalid_argument,
                   fmt::format("start {} (a word of the command has a NUL byte)", program.c_str())};
  }

  spawn_plan plan;
  child_process child;
  child.input_ = plan.connect(STDIN_FILENO, streams_[0], "the input of " + program);
  child.output_ = plan.connect(STDOUT_FILENO, streams_[1], "the output of " + program);
  child.errors_ = plan.connect(STDERR_FILENO, streams_[2], "the errors of " + program);
  if (!directory_.empty()) {
    plan.start_in(directory_);
  }
  // Nothing may fail between the start of the process and its having an owner.
  auto process = std::make_shared<detail::running_process>(program, grace_, has_own_group_);
  pid_t id = 0;
  if (const int error = plan.spawn(id, words_, std::move(settings), has_own_group_)) {
    return detail::failure_of(
        static_cast<std::errc>(error), "start",
        directory_.empty() ? program : program + " in " + directory_.native());
  }
  process->adopt(id);
  child.process_ = std::move(process);
  return child;
}

fallible<child_process> command::start(command wanted) {
  if (detail::is_simulated()) {
    co_return detail::cannot_simulate("a child process");
  }
  // The calling thread stands still until the kernel has loaded the program.
  const auto job = [&wanted] { return wanted.start_on_this_thread(); };
  auto started = co_await attempt(blocking(job));
  if (!started) {
    co_return started.take_error();
  }
  co_return std::move(*started);
}

}  // namespace whorl::io
