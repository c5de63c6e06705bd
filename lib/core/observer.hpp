#pragma once

#include <whorl/core/fiber.hpp>

#include <atomic>
#include <cstddef>

namespace whorl::detail {

/// What watches the scheduling of the whole process, while a task dump or a trace is being taken.
/// With none installed, each of these calls is one branch that is not taken.
class observer {
 public:
  /// Sequentially consistent, for the sake of the gates: see inspect/freeze.hpp.
  static observer* installed() noexcept { return installed_.load(); }
  /// `watcher` may be null. One that has been installed is never destroyed.
  static void install(observer* watcher) noexcept { installed_.store(watcher); }

  /// A place where a worker may be held up. `in_hand` is a job that it has taken and not touched.
  static void pass_gate(job* in_hand = nullptr) noexcept {
    if (observer* const watcher = installed()) [[unlikely]] {
      watcher->at_gate(in_hand);
    }
  }

  static bool is_holding_workers() noexcept {
    const observer* const watcher = installed();
    return watcher != nullptr && watcher->are_gates_shut();
  }

  static void note_steal(std::size_t jobs) noexcept {
    if (observer* const watcher = installed()) [[unlikely]] {
      watcher->stole(jobs);
    }
  }

  /// Stands in for the run loop, and is a gate too. It must call `take_step`.
  virtual void run(fiber& ready) noexcept = 0;

  virtual void wait_began(const fiber& parking, const waiter& wait) noexcept = 0;
  virtual void wait_ended(const fiber& woken) noexcept = 0;

 protected:
  ~observer() = default;

  virtual void at_gate(job* in_hand) noexcept = 0;
  [[nodiscard]] virtual bool are_gates_shut() const noexcept = 0;
  virtual void stole(std::size_t jobs) noexcept = 0;

  static void take_step(fiber& ready) noexcept;

 private:
  static inline constinit std::atomic<observer*> installed_{nullptr};
};

}  // namespace whorl::detail
