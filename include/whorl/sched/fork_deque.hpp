#pragma once

// A growing Chase-Lev deque whose young end is private.
//
//     top_          split_         bottom_
//      |   public     |   private    |
//
// Thieves take from the top of the public part, which is a plain Chase-Lev deque with `split_` for
// its bottom. The owner pushes and pops the private part with no fence and no atomic exchange; each
// compares the index with one limit, and everything else is behind that comparison:
//
//   push_limit_   where the buffer is full, or "at once" when thieves have nothing left;
//   pop_floor_    where the private part ends, or "at once" when somebody wants it published.
//
// The slow paths hold `slow_path_`, and publish the private part if the public part is empty.
//
// An owner that is stuck in a long task takes no slow path, so `publish_for_owner` does it from
// another thread. It raises the floor and then reads `bottom_`; a pop lowers `bottom_` and then
// reads the floor. A membarrier between the former two stands in for a fence between the latter
// two, so either the pop is seen, or it sees the floor and waits for the lock.

#include <whorl/base/spin_lock.hpp>
#include <whorl/core/job.hpp>

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace whorl::detail {

class fork_deque {
 public:
  /// What the deque tells its owner, on the owner's thread.
  class observer {
   public:
    virtual void forks_published() noexcept = 0;
    /// There was no memory to grow, so the oldest job has been taken out, as if stolen.
    virtual void fork_evicted(job& oldest) noexcept = 0;

   protected:
    ~observer() = default;
  };

  enum class thieves : bool { none, some };

  static constexpr std::size_t default_capacity = 256;

  /// `capacity` is a power of two.
  fork_deque(observer& owner, thieves audience, std::size_t capacity = default_capacity);
  fork_deque(const fork_deque&) = delete;
  fork_deque& operator=(const fork_deque&) = delete;
  ~fork_deque();

  /// Owner only. The last of `jobs` becomes the youngest.
  template <std::size_t Count>
    requires(Count <= default_capacity)
  [[gnu::always_inline]] void push(std::array<job*, Count> jobs) noexcept {
    const index bottom = bottom_.load(std::memory_order_relaxed);
    // Relaxed: a thief only ever lowers the limit, and a late look merely delays it.
    if (bottom + index{Count} > push_limit_.load(std::memory_order_relaxed)) [[unlikely]] {
      const std::array copy = jobs;  // So that `jobs` can stay in registers on the fast path.
      push_slowly(copy);
    } else {
      append(bottom, jobs);
    }
  }
  void push(job& forked) noexcept { push(std::array{&forked}); }

  /// Owner only. Removes the youngest job; false if thieves have left none.
  [[gnu::always_inline]] bool take_back() noexcept {
    const index youngest = bottom_.load(std::memory_order_relaxed) - 1;
    bottom_.store(youngest, std::memory_order_release);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    return youngest >= pop_floor_.load(std::memory_order_relaxed) || take_back_slowly();
  }

  /// Owner only. The youngest job, or null.
  job* pop() noexcept {
    const index youngest = bottom_.load(std::memory_order_relaxed) - 1;
    if (empty() || !take_back()) {
      return nullptr;
    }
    return slots_[youngest & mask_].load(std::memory_order_relaxed);
  }

  /// Owner only. Takes the oldest job, as if it had been stolen; null if there is none.
  job* take_oldest() noexcept;

  /// Any thread. The oldest public job, or null.
  job* steal() noexcept;

  /// Any thread. Makes the private part public; true if there was one.
  bool publish_for_owner() noexcept;

  /// Owner only, for a task dump. Adds the jobs, which stay in the deque.
  void list(std::vector<job*>& jobs) const;

  // Exact for the owner when they say "nothing"; a hint for anybody else.
  [[nodiscard]] bool empty() const noexcept {
    return bottom_.load(std::memory_order_relaxed) <= top_.load(std::memory_order_relaxed);
  }
  [[nodiscard]] bool has_public() const noexcept { return top_.load() < split_.load(); }

  [[nodiscard]] bool has_thieves() const noexcept { return audience_ == thieves::some; }

  /// Owner only, and a hint. Whether there are thieves, and they have nothing left to take here.
  [[nodiscard]] bool is_wanted() const noexcept {
    return push_limit_.load(std::memory_order_relaxed) < 0;
  }

 private:
  using index = std::int64_t;
  struct buffer;

  void append(index bottom, std::span<job* const> jobs) noexcept {
    for (job* const added : jobs) {
      slots_[bottom++ & mask_].store(added, std::memory_order_relaxed);
    }
    // Release: a thread that publishes for the owner sees the jobs below the bottom that it reads.
    bottom_.store(bottom, std::memory_order_release);
  }

  void push_slowly(std::span<job* const> jobs) noexcept;
  bool take_back_slowly() noexcept;
  bool take_back_public(index youngest) noexcept;
  job* publish_and_steal() noexcept;
  bool grow() noexcept;
  void adopt(std::unique_ptr<buffer> larger) noexcept;
  bool settle() noexcept;

  // The owner's line.
  alignas(cache_line) std::atomic<index> bottom_{0};
  std::atomic<index> push_limit_{0};
  std::atomic<index> pop_floor_{0};
  std::atomic<job*>* slots_ = nullptr;
  index mask_ = 0;
  std::unique_ptr<buffer> newest_;
  observer* owner_;
  thieves audience_;

  // The thieves' line.
  alignas(cache_line) std::atomic<index> top_{0};
  std::atomic<index> split_{0};
  std::atomic<const buffer*> buffer_{nullptr};
  spin_lock slow_path_;
};

}  // namespace whorl::detail
