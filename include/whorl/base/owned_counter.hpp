#pragma once

#include <atomic>
#include <cstdint>

namespace whorl::detail {

/// A count that one thread raises, at the cost of a plain increment, and any thread reads.
class owned_counter {
 public:
  // Release and acquire: whoever sees a count also sees the counts that led to it.
  void increment() noexcept {
    count_.store(count_.load(std::memory_order_relaxed) + 1, std::memory_order_release);
  }
  [[nodiscard]] std::uint64_t read() const noexcept {
    return count_.load(std::memory_order_acquire);
  }

 private:
  std::atomic<std::uint64_t> count_{0};
};

}  // namespace whorl::detail
