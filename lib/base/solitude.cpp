#include <whorl/base/solitude.hpp>

#include <whorl/base/intrusive_list.hpp>

#include "base/heavy_fence.hpp"

#include <pthread.h>

#include <algorithm>
#include <chrono>
#include <mutex>
#include <thread>
#include <utility>

namespace whorl::detail {

/// A thread that has been in a section, until it ends.
class solitude::member : public list_node {
 public:
  member(const member&) = delete;
  member& operator=(const member&) = delete;

  /// Leaves the thread inside, as `enter_slowly` does.
  static void greet() noexcept {
    this_thread_.is_inside.store(false, std::memory_order_release);
    const std::lock_guard lock{mutex_};
    enrol();
    if (presence* const lone = std::exchange(lone_, nullptr)) {
      lone->stands.store(standing::hopeful, std::memory_order_relaxed);
      heavy_fence_at_any_cost();
      while (lone->is_inside.load(std::memory_order_acquire)) {
        std::this_thread::yield();
      }
    }
    // Relaxed: the mutex shows both to the next thread that would leave.
    this_thread_.stands.store(is_seeking ? standing::hopeful : standing::in_company,
                              std::memory_order_relaxed);
    this_thread_.is_inside.store(true, std::memory_order_relaxed);
  }

  /// For a hopeful thread that is inside. It waits for nothing.
  static void try_to_leave() noexcept {
    const std::unique_lock lock{mutex_, std::try_to_lock};
    if (!lock || has_unlisted_ || !survives_fork_ || !has_heavy_fence()) {
      return;
    }
    for (const member& each : all_) {
      if (&each != own_) {
        each.thread_->stands.store(standing::stranger, std::memory_order_relaxed);
      }
    }
    if (!heavy_fence()) {
      return;
    }
    for (const member& each : all_) {
      if (&each != own_ && each.thread_->is_inside.load(std::memory_order_acquire)) {
        return;
      }
    }
    lone_ = &this_thread_;
    this_thread_.stands.store(standing::alone, std::memory_order_relaxed);
  }

  static inline constinit thread_local bool is_seeking = false;

 private:
  member() noexcept {
    all_.push_back(*this);
    own_ = this;
  }

  ~member() {
    const std::lock_guard lock{mutex_};
    all_.erase(*this);
    own_ = nullptr;
    has_left_ = true;
    if (lone_ == thread_) {
      lone_ = nullptr;
    }
    thread_->stands.store(standing::stranger, std::memory_order_relaxed);
  }

  static void enrol() noexcept {
    if (has_left_) {
      has_unlisted_ = true;
    } else {
      static thread_local member self;
    }
  }

  /// The child of a fork has none of the other threads.
  static void start_anew() noexcept {
    all_ = {};
    if (own_ != nullptr) {
      all_.push_back(*own_);
    }
    lone_ = nullptr;
    this_thread_.stands.store(standing::stranger, std::memory_order_relaxed);
    mutex_.unlock();
  }

  static inline constinit thread_local member* own_ = nullptr;
  static inline constinit thread_local bool has_left_ = false;

  static inline constinit std::mutex mutex_;
  static inline constinit intrusive_list<member> all_;
  static inline constinit presence* lone_ = nullptr;
  /// Some thread has entered a section from its last destructors, where no seeker would see it.
  static inline constinit bool has_unlisted_ = false;
  static const bool survives_fork_;

  presence* thread_ = &this_thread_;
};

const bool solitude::member::survives_fork_ =
    ::pthread_atfork([] { mutex_.lock(); }, [] { mutex_.unlock(); }, &start_anew) == 0;

void solitude::seek() noexcept {
  member::is_seeking = true;
  member::greet();
  this_thread_.is_inside.store(false, std::memory_order_release);
}

void solitude::enter_slowly() noexcept {
  using steady = std::chrono::steady_clock;
  constexpr steady::duration worthwhile = std::chrono::milliseconds{1};
  // These count sections.
  constexpr unsigned least_patience = 256;
  constexpr unsigned most_patience = 1U << 22U;
  static constinit thread_local unsigned patience = least_patience;
  static constinit thread_local unsigned waited = 0;
  static constinit thread_local steady::time_point last_tried;

  if (this_thread_.stands.load(std::memory_order_relaxed) == standing::stranger) {
    member::greet();
  } else if (++waited >= patience) {
    waited = 0;
    const steady::time_point now = steady::now();
    const bool is_soon = now - std::exchange(last_tried, now) < worthwhile;
    patience = std::clamp(is_soon ? 2 * patience : patience / 2, least_patience, most_patience);
    member::try_to_leave();
  }
}

}  // namespace whorl::detail
