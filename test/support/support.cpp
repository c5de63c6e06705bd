#include "support/support.hpp"

#include <whorl/base/unique_fd.hpp>

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

namespace whorl::test {

runtime_options each_worker_count() {
  return {.workers = GENERATE(as<std::size_t>{}, 1, 2, 8)};
}

task<> fail_with(std::string message) {
  throw std::runtime_error{message};
  co_return;
}

task<> yield_until(const std::atomic<int>& count, int wanted) {
  while (count < wanted) {
    co_await yield();
  }
}

error_handler error_log::handler() {
  return [this](const std::exception_ptr& error) {
    try {
      std::rethrow_exception(error);
    } catch (const std::exception& thrown) {
      const std::lock_guard lock{mutex_};
      messages_.emplace_back(thrown.what());
    }
  };
}

std::vector<std::string> error_log::messages() {
  const std::lock_guard lock{mutex_};
  return messages_;
}

std::error_code code_thrown_by(const std::function<void()>& action) {
  try {
    action();
  } catch (const std::system_error& error) {
    return error.code();
  }
  return {};
}

std::string abort_message_of(const std::function<void()>& mistake) {
  const unique_fd output =
      detail::checked_fd(::memfd_create("stderr", MFD_CLOEXEC), "memfd_create");
  const pid_t child = ::fork();
  if (child == 0) {
    std::signal(SIGABRT, SIG_DFL);
    std::signal(SIGALRM, SIG_DFL);
    ::alarm(20);
    ::dup2(output.get(), STDERR_FILENO);
    [&]() noexcept { mistake(); }();
    ::_exit(0);
  }
  int status = 0;
  if (::waitpid(child, &status, 0) != child || !WIFSIGNALED(status) ||
      WTERMSIG(status) != SIGABRT) {
    return {};
  }
  std::string message(static_cast<std::size_t>(::lseek(output.get(), 0, SEEK_END)), '\0');
  message.resize(
      static_cast<std::size_t>(::pread(output.get(), message.data(), message.size(), 0)));
  return message;
}

}  // namespace whorl::test
