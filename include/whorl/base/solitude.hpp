#pragma once

// While one thread alone is using whorl, its read-modify-writes need not be atomic, which makes
// them several times cheaper. That is the usual state of a runtime with one worker.
//
// Every thread brackets each such operation in a `section`: it raises its own `inside` flag, and
// then reads its own `standing`. Standings change under one mutex, in two ways:
//
//   Leaving    A `hopeful` thread makes every other a `stranger`. If none is inside, it is `alone`.
//   Greeting   A stranger makes the lone thread a stranger too, and waits until it is not inside.
//
// In both, one side stores a standing and loads a flag, while the other stores the flag and loads
// the standing. A `heavy_fence` on the first side supplies the fence that both need, so either the
// section is seen, or it sees the new standing. That takes microseconds, so a hopeful thread tries
// only after hundreds of sections, and the whole process pauses twice as long after each try that
// fails or is soon undone.

#include <atomic>
#include <cstdint>

namespace whorl::detail {

class [[gnu::visibility("default")]] solitude {
 public:
  /// Holds one read-modify-write, and nothing that could wait. Sections do not nest, so a signal
  /// handler may not enter one.
  class section {
   public:
    [[gnu::always_inline]] section() noexcept {
      this_thread_.is_inside.store(true, std::memory_order_relaxed);
      std::atomic_signal_fence(std::memory_order_seq_cst);
      // Acquire: the operation stays after this look.
      const standing now = this_thread_.stands.load(std::memory_order_acquire);
      is_alone_ = now == standing::alone;
      if (now < standing::in_company) [[unlikely]] {
        enter_slowly();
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

  /// From now on this thread tries to be alone. It is for a worker that has no peers.
  static void seek() noexcept;

  static constexpr unsigned sections_between_tries = 256;

 private:
  enum class standing : std::uint8_t { stranger, hopeful, in_company, alone };

  struct presence {
    std::atomic<standing> stands;
    std::atomic<bool> is_inside;
  };
  class member;

  /// Afterwards the calling thread is inside, and no other is alone.
  static void enter_slowly() noexcept;

  static inline constinit thread_local presence this_thread_{standing::stranger, false};
};

}  // namespace whorl::detail
