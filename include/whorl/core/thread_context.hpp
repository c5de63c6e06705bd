#pragma once

// What a thread knows about the task that it is running. Never keep a reference to it, or to
// anything in it, across a suspension: the task may come back on another thread.
//
// Awaiting never relies on tail calls. A coroutine resumes its child as a nested call, and reads
// `next` when that call returns:
//   suspended       the chain has suspended, so return to the run loop as well;
//   end_of_fiber    the fiber's outermost coroutine has finished;
//   a frame         a child has finished and this is its parent. A parent that finds its own
//                   frame carries on; otherwise the run loop is the caller, and resumes it.
//
// Every await asks one question, `needs_attention()`. It is false unless the native stack is deep,
// the budget is spent, or the attention flag is up. The flag is up whenever the running fiber may
// have been cancelled, so an await that sees false need not look further.

#include <whorl/base/owned_counter.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <limits>

namespace whorl::detail {

class driver;
class fiber;
class fork_deque;
class timer_wheel;

/// Names one of the process's workers to a canceller, which may outlive it.
enum class worker_number : std::uint32_t { unknown };

/// What tasks ask of the thread that runs them.
class worker_hooks {
 public:
  /// Looks after timers and I/O if they are due, refills the budget, and says whether the running
  /// fiber should let others run.
  virtual bool turn_is_over() noexcept = 0;

  /// Queues the running fiber behind all that is ready.
  virtual void requeue(fiber& running) noexcept = 0;

  owned_counter tasks_started;
  owned_counter tasks_finished;

 protected:
  ~worker_hooks() = default;
};

[[gnu::always_inline]] inline std::uintptr_t stack_pointer() noexcept {
  std::uintptr_t pointer = 0;
  // Volatile, so that the value is not kept in the frame across a suspension.
#if defined(__x86_64__)
  asm volatile("mov %%rsp, %0" : "=r"(pointer));
#elif defined(__aarch64__)
  asm volatile("mov %0, sp" : "=r"(pointer));
#else
#error "whorl runs on x86-64 and AArch64"
#endif
  return pointer;
}

struct thread_context {
  static constexpr std::uintptr_t end_of_fiber = 0;
  static constexpr std::uintptr_t suspended = 1;
  static constexpr std::uintptr_t attention = std::numeric_limits<std::uintptr_t>::max();
  /// How much native stack nested resumes may use before they go through the run loop.
  static constexpr std::uintptr_t nesting_allowance = std::uintptr_t{128} * 1024;

  [[gnu::always_inline]] bool needs_attention() noexcept {
    // Relaxed: whoever acts on the flag lowers it with a sequentially consistent operation first.
    return stack_pointer() < stack_limit.load(std::memory_order_relaxed) || --budget < 0;
  }

  /// The slow path behind `needs_attention()`. Afterwards `current->is_cancelled()` is up to date.
  /// If it gives true, the caller must suspend and `step_aside`.
  bool attend() noexcept;

  /// Leaves a suspended fiber to the run loop, which goes on with it when it sees fit.
  void step_aside(fiber& stopped) noexcept {
    successor = &stopped;
    next = suspended;
  }

  /// Any thread may call this.
  void raise_attention() noexcept { stack_limit.store(attention); }

  /// The attention flag and the stack limit in one word: raised, it is above every stack pointer.
  std::atomic<std::uintptr_t> stack_limit{attention};
  /// Awaits left before the worker next looks at timers, I/O and its queues.
  int budget = 0;
  worker_number number = worker_number::unknown;
  std::uintptr_t next = suspended;
  fiber* current = nullptr;
  /// Runs ahead of all queues, once the native stack has unwound.
  fiber* successor = nullptr;
  /// The size of the frame most recently made on this thread.
  std::size_t newest_frame_size = 0;

  // What the run loop is in the middle of, for task dumps and stall reports.
  /// The fiber whose step it is taking; null between steps. Relaxed: other threads only compare it.
  std::atomic<fiber*> entered{nullptr};
  /// The frame of `entered` that is at the bottom of the native stack, or one of these two.
  std::uintptr_t resumed = 0;
  static constexpr std::uintptr_t outside_coroutines = 0;
  static constexpr std::uintptr_t beginning_a_wait = 1;
  /// The `code()` of the spawned task that was last started.
  std::uintptr_t called = 0;

  // All null outside a runtime.
  fork_deque* forks = nullptr;
  timer_wheel* timers = nullptr;
  driver* io = nullptr;
  worker_hooks* hooks = nullptr;
  /// Where the run loop's stack ends and that of tasks begins.
  std::uintptr_t stack_base = 0;
};

[[gnu::visibility("default")]] inline constinit thread_local thread_context context;

/// The running fiber. Aborts with a message outside a runtime.
fiber& current_fiber() noexcept;

/// Throws `usage_error` if this thread is a worker, naming the call that would have blocked it.
void refuse_to_block_a_worker(const char* call);

}  // namespace whorl::detail
