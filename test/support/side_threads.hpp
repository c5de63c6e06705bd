#pragma once

#include <functional>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

namespace whorl::test {

/// Runs each job on a thread of its own, as another library might, and joins them all at its end.
class side_threads {
 public:
  void post(std::function<void()> job) {
    const std::lock_guard lock{mutex_};
    threads_.emplace_back(std::move(job));
  }

 private:
  std::mutex mutex_;
  std::vector<std::jthread> threads_;
};

}  // namespace whorl::test
