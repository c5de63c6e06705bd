#pragma once

// The one queue of waiters, on which every lock and channel is built.
//
// A `wait_lock` guards a primitive's state and its `wait_queue`s. Whoever changes the state serves
// the queue before unlocking: while the first entry can complete, it is completed *there*, by the
// waker, and leaves the queue. So a woken task has its result already, and a cancelled one is
// either still queued, having done nothing, or has been served and keeps what it got.
//
// Served entries are woken after the lock has been released, by code that touches only the entries.
// A woken task may therefore destroy the primitive at once.
//
// The entries of a `select` sit in several queues and share one word, which the first to be served
// claims. The others are then stale, and whoever comes across one drops it.

#include <whorl/base/frugal_atomic.hpp>
#include <whorl/base/intrusive_list.hpp>
#include <whorl/core/waiter.hpp>
#include <whorl/sync/biased_lock.hpp>

#include <cstddef>
#include <string_view>

namespace whorl {
namespace detail {

class selection;

/// Null until a `select` has been decided, and then the address of what decided it.
using select_verdict = frugal_atomic<const void*>;

/// Only one claim succeeds.
inline bool claim(select_verdict& undecided, const void* winner) noexcept {
  const void* nobody = nullptr;
  return undecided.compare_exchange(nobody, winner);
}

}  // namespace detail

class queue_entry;
class wait_queue;

/// Guards the state of a primitive and its queues. Any thread may take it. It spins, so hold it for
/// a few instructions, and never across a `co_await`.
class wait_lock {
 public:
  /// Holds the lock. Its end releases the lock, and then wakes whoever was served under it.
  class [[nodiscard]] guard {
   public:
    [[gnu::always_inline]] explicit guard(wait_lock& lock) noexcept
        : lock_{&lock}, entrance_{lock.held_.lock()} {}
    guard(const guard&) = delete;
    guard& operator=(const guard&) = delete;
    [[gnu::always_inline]] ~guard() {
      lock_->held_.unlock(entrance_);
      if (first_served_ != nullptr) {
        wake_in_turn(*first_served_);
      }
    }

    /// Says that the holder is about to wait, which lets another thread have the lock sooner.
    [[gnu::always_inline]] void make_way() noexcept { lock_->held_.make_way(entrance_); }

   private:
    friend class wait_queue;

    static void wake_in_turn(queue_entry& first) noexcept;

    wait_lock* lock_;
    detail::biased_lock::entrance entrance_;
    queue_entry* first_served_ = nullptr;
    queue_entry* last_served_;  // Set along with `first_served_`.
  };

 private:
  friend class detail::selection;

  detail::biased_lock held_;
};

/// What a `wait_queue` holds. Derive from `queued_operation`, which adds the result. The virtual
/// functions are called with the lock held, on any thread.
class queue_entry : public detail::list_node {
 public:
  queue_entry(const queue_entry&) = delete;
  queue_entry& operator=(const queue_entry&) = delete;

 protected:
  explicit queue_entry(wait_queue& queue) noexcept : queue_{&queue} {}
  queue_entry(queue_entry&& unstarted) noexcept : queue_entry{*unstarted.queue_} {}
  ~queue_entry() = default;

  /// Whether the state allows the operation now.
  [[nodiscard]] virtual bool is_ready() const noexcept = 0;

  /// Does the operation, just after `is_ready()` gave true.
  virtual void complete() noexcept {}

  /// Does the operation for a task that has just arrived, or changes nothing and gives false. By
  /// default a newcomer does not overtake those who wait.
  virtual bool try_complete(wait_lock::guard& held) noexcept;

  /// For `complete()` to call instead of completing: the task is woken to `try_complete` again, and
  /// if that fails it goes back to the front. Gives false, and the operation must complete after
  /// all, if it has had its second try or is part of a `select`.
  bool defer_to_task() noexcept;

  [[nodiscard]] bool was_deferred() const noexcept { return tries_ != tries::first; }
  [[nodiscard]] wait_queue& queue() const noexcept { return *queue_; }

  /// With the lock held: joins the queue, for `sleeper` to be woken.
  void join(waiter& sleeper, detail::select_verdict* shared = nullptr) noexcept;

  /// Takes the lock, leaves the queue and serves those behind. False if it had left already.
  bool leave() noexcept;

 private:
  friend class wait_lock::guard;
  friend class wait_queue;
  friend class detail::selection;

  enum class tries : unsigned char { first, deferred, last };

  wait_queue* queue_;
  bool is_queued_ = false;
  tries tries_ = tries::first;
  // These are set only while they are needed.
  waiter* sleeper_;
  detail::select_verdict* verdict_;
  queue_entry* next_served_;
};

/// Operations that wait for a primitive, first come first served. It must outlive every await of
/// them; destroying it while one is queued aborts with a message. Where a function takes a guard,
/// that must hold the queue's lock.
class wait_queue {
 public:
  /// `name` is a literal such as "a mutex", for task dumps and error messages.
  constexpr wait_queue(wait_lock& lock, const char* name) noexcept : lock_{&lock}, name_{name} {}
  wait_queue(const wait_queue&) = delete;
  wait_queue& operator=(const wait_queue&) = delete;
  ~wait_queue();

  /// As they were given. These need no lock.
  [[nodiscard]] wait_lock& lock() const noexcept { return *lock_; }
  [[nodiscard]] std::string_view name() const noexcept { return name_; }

  /// With the lock held.
  [[nodiscard]] bool empty() const noexcept { return entries_.empty(); }
  [[nodiscard]] std::size_t size() const noexcept { return size_; }

  /// Completes entries from the front for as long as they are ready. True if any left the queue.
  /// Call it after every change of state that may help a waiter.
  bool serve(wait_lock::guard& held) noexcept { return !empty() && serve_ready(held); }

  /// Completes every entry that is ready, wherever it is in the queue.
  void serve_out_of_turn(wait_lock::guard& held) noexcept;

  /// Serves the first entry without asking it, and gives it to the caller to complete before the
  /// guard ends. Null if nobody waits.
  queue_entry* serve_first(wait_lock::guard& held) noexcept {
    while (queue_entry* const first = entries_.front()) {
      if (take_out(*first, held)) {
        return first;
      }
    }
    return nullptr;
  }

  /// Serves every entry without asking or completing it.
  void serve_all(wait_lock::guard& held) noexcept {
    while (serve_first(held) != nullptr) {
    }
  }

 private:
  friend class queue_entry;

  bool serve_ready(wait_lock::guard& held) noexcept;

  void erase(queue_entry& entry) noexcept {
    entries_.erase(entry);
    entry.is_queued_ = false;
    --size_;
  }

  /// Moves an entry to those that `held` will wake. False if it was stale, and has been dropped.
  bool take_out(queue_entry& entry, wait_lock::guard& held) noexcept {
    erase(entry);
    if (entry.verdict_ != nullptr && !detail::claim(*entry.verdict_, &entry)) {
      return false;
    }
    entry.next_served_ = nullptr;
    (held.first_served_ == nullptr ? held.first_served_ : held.last_served_->next_served_) = &entry;
    held.last_served_ = &entry;
    return true;
  }

  wait_lock* lock_;
  detail::intrusive_list<queue_entry> entries_;
  std::size_t size_ = 0;
  const char* name_;
};

inline void queue_entry::join(waiter& sleeper, detail::select_verdict* shared) noexcept {
  sleeper_ = &sleeper;
  verdict_ = shared;
  is_queued_ = true;
  ++queue_->size_;
  if (was_deferred()) [[unlikely]] {
    tries_ = tries::last;
    queue_->entries_.push_front(*this);
  } else {
    queue_->entries_.push_back(*this);
  }
}

}  // namespace whorl
