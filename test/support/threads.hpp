#pragma once

// For tests that watch or upset a runtime's threads from the test's own.

#include <pthread.h>
#include <unistd.h>

#include <chrono>
#include <concepts>
#include <csignal>
#include <cstddef>
#include <filesystem>
#include <fstream>
#include <string>
#include <thread>
#include <vector>

namespace whorl::test {

/// Blocks until `holds()`. If it never does, the watchdog says so.
void block_until(std::predicate auto holds) {
  while (!holds()) {
    std::this_thread::sleep_for(std::chrono::microseconds{200});
  }
}

/// The folders in /proc of this process's threads whose names start so.
inline std::vector<std::filesystem::path> threads_named(const std::string& start) {
  std::vector<std::filesystem::path> found;
  for (const auto& thread : std::filesystem::directory_iterator{"/proc/self/task"}) {
    std::string name;
    std::ifstream{thread.path() / "comm"} >> name;
    if (name.starts_with(start)) {
      found.push_back(thread.path());
    }
  }
  return found;
}

/// Keeps the threads of that name from going on for 100 ms, as a wait for a core might.
inline void delay_threads_named(const std::string& start) {
  std::signal(SIGUSR2, [](int) {
    const timespec delay{.tv_sec = 0, .tv_nsec = 100'000'000};
    ::nanosleep(&delay, nullptr);
  });
  for (const std::filesystem::path& thread : threads_named(start)) {
    ::tgkill(::getpid(), std::stoi(thread.filename()), SIGUSR2);
  }
}

/// While this lives no thread can start, as there is no room for its stack.
class thread_famine {
 public:
  thread_famine() {
    ::pthread_getattr_default_np(&usual_);
    pthread_attr_t absurd;
    ::pthread_attr_init(&absurd);
    ::pthread_attr_setstacksize(&absurd, std::size_t{1} << 60U);
    ::pthread_setattr_default_np(&absurd);
    ::pthread_attr_destroy(&absurd);
  }
  thread_famine(const thread_famine&) = delete;
  thread_famine& operator=(const thread_famine&) = delete;
  ~thread_famine() {
    ::pthread_setattr_default_np(&usual_);
    ::pthread_attr_destroy(&usual_);
  }

 private:
  pthread_attr_t usual_{};
};

}  // namespace whorl::test
