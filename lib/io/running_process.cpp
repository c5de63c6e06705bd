#include "io/running_process.hpp"

#include <whorl/scope/shield.hpp>
#include <whorl/time/sleep.hpp>
#include <whorl/time/timeout.hpp>

#include "io/system_failure.hpp"

#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <tuple>

namespace whorl::detail {

void running_process::adopt(pid_t id) noexcept {
  id_ = id;
  handle_ = unique_fd{static_cast<int>(::syscall(SYS_pidfd_open, id, 0))};
}

bool running_process::has_ended() noexcept {
  const std::lock_guard lock{lock_};
  siginfo_t news{};
  return is_reaped_ || ::waitid(P_PID, id_, &news, WEXITED | WNOHANG | WNOWAIT) < 0 ||
         news.si_pid != 0;
}

fallible<> running_process::until_ended() {
  constexpr std::chrono::milliseconds polling_period{10};
  while (!has_ended()) {
    task<> pause =
        handle_ ? to_task(io::wait_readable(handle_.get())) : to_task(sleep_for(polling_period));
    if (auto paused = co_await attempt(std::move(pause)); !paused) {
      co_return paused.take_error();
    }
  }
  co_return {};
}

void running_process::reap() noexcept {
  const std::lock_guard lock{lock_};
  siginfo_t news{};
  if (!std::exchange(is_reaped_, true) &&
      TEMP_FAILURE_RETRY(::waitid(P_PID, id_, &news, WEXITED)) == 0) {
    (news.si_code == CLD_EXITED ? status_.code : status_.signal) = news.si_status;
  }
}

outcome<io::exit_status> running_process::reap_and_report() {
  reap();
  if (!status_.code && !status_.signal) {
    return failure_of(std::errc::no_child_process, "wait for",
                      program_ + " (SIGCHLD is ignored, or other code has reaped it)");
  }
  return status_;
}

std::error_code running_process::signal(int number) noexcept {
  const std::lock_guard lock{lock_};
  const bool sent = is_reaped_ || ::kill(leads_group_ ? -id_ : id_, number) == 0;
  return sent ? std::error_code{} : last_error();
}

void running_process::kill_and_reap() noexcept {
  // One that has become another user's may be beyond reach, and must not be waited for.
  if (!signal(SIGKILL) || has_ended()) {
    reap();
  }
}

fallible<io::exit_status> running_process::wait(pointer process) {
  auto ended = co_await attempt(process->until_ended());
  if (ended) {
    co_return process->reap_and_report();
  }
  static_cast<void>(co_await attempt(terminate(process)));
  co_return ended.take_error();
}

fallible<io::exit_status> running_process::terminate(pointer process) {
  if (const std::error_code error = process->signal(SIGTERM); error && !process->has_ended()) {
    co_return failure_of(error, "terminate", process->program_);
  }
  static_cast<void>(
      co_await attempt(shield(with_timeout(process->grace_, process->until_ended()))));
  // Even if it has ended, others of its group may not have.
  std::ignore = process->signal(SIGKILL);
  if (auto ended = co_await attempt(shield(process->until_ended())); !ended) {
    co_return ended.take_error();
  }
  co_return process->reap_and_report();
}

}  // namespace whorl::detail
