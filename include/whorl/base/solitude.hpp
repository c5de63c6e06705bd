#pragma once

// While one thread alone is using whorl, its read-modify-writes need not be atomic, which makes
// them several times cheaper. That is the usual state of a runtime with one worker.
//
// Every thread brackets each such operation in a `section`: it raises its own `inside` flag, and
// then reads its own `standing`. Standings change under one mutex, in two ways:
//
//   Seeking    A worker makes every other thread a `stranger`. If none is inside, it is `alone`.
//   Greeting   A stranger puts the lone thread `in_company`, and waits until it is not inside.
//
// In both, one side stores a standing and loads a flag, while the other stores the flag and loads
// the standing. A `heavy_fence` on the first side supplies the fence that both need, so either the
// section is seen, or it sees the new standing. That takes microseconds, so a worker whose solitude
// is soon broken waits twice as long before it seeks it again.

#include <atomic>
#include <cstdint>

namespace whorl::detail {

class [[gnu::visibility("default")]] solitude {
 public:
  /// Holds one read-modify-write, and nothing that could wait. Sections do not nest.
  class section {
   public:
    [[gnu::always_inline]] section() noexcept {
      this_thread_.is_inside.store(true, std::memory_order_relaxed);
      std::atomic_signal_fence(std::memory_order_seq_cst);
      // Acquire: the operation stays after this look.
      const standing now = this_thread_.stands.load(std::memory_order_acquire);
      is_alone_ = now == standing::alone;
      if (now == standing::stranger) [[unlikely]] {
        greet();
      }
    }
    section(const section&) = delete;
    section& operator=(const section&) = delete;
    [[gnu::always_inline]] ~section() {
      // Release: whoever sees the flag down sees the operation.
      this_thread_.is_inside.store(false, std::memory_order_release);
    }

    /// Whether no other thread is in a section, or will enter one before this has ended.
    [[nodiscard]] bool is_alone() const noexcept { return is_alone_; }

   private:
    bool is_alone_;
  };

  /// For a busy worker to call every few dozen microseconds. Now and then it tries to be alone.
  static void seek() noexcept;

 private:
  enum class standing : std::uint8_t { stranger, in_company, alone };

  struct presence {
    std::atomic<standing> stands;
    std::atomic<bool> is_inside;
  };
  class member;

  /// Leaves the calling thread in company, and inside.
  [[gnu::cold]] static void greet() noexcept;

  static inline constinit thread_local presence this_thread_{standing::stranger, false};
};

}  // namespace whorl::detail
