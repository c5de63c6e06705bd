#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>

namespace whorl::detail {

/// Lets outside work into a runtime: until it is closed, and only so much at a time.
class gate {
  struct leaver {
    void operator()(gate* entered) const noexcept { entered->leave(); }
  };

 public:
  /// Room for one submission, until it is destroyed. It is null for what is not counted.
  using permit = std::unique_ptr<gate, leaver>;

  enum class patience : bool { none, endless };

  explicit gate(std::optional<std::size_t> capacity) noexcept : capacity_{capacity} {}

  /// Nothing if the gate is closed, or full and there is no patience. Throws `usage_error` rather
  /// than block a worker.
  std::optional<permit> enter(patience wait);

  /// Turns away those who wait, and all who come later.
  void close() noexcept;

  [[nodiscard]] bool is_open() const noexcept { return is_open_.load(); }

 private:
  void leave() noexcept;

  std::optional<std::size_t> capacity_;
  std::atomic<bool> is_open_{true};
  std::mutex mutex_;
  std::condition_variable changed_;
  std::size_t inside_ = 0;
};

}  // namespace whorl::detail
