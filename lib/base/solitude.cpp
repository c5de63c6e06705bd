#include <whorl/base/solitude.hpp>

#include <whorl/base/intrusive_list.hpp>

#include "base/heavy_fence.hpp"

#include <pthread.h>

#include <algorithm>
#include <chrono>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

namespace whorl::detail {
namespace {

/// Spaces out the tries to be alone. Each one disturbs every thread, so all threads share this.
class backoff {
  using steady = std::chrono::steady_clock;

 public:
  /// The only member that needs no lock. Relaxed: it is a hint.
  [[nodiscard]] bool is_over() const noexcept {
    return steady::now() >= next_try_.load(std::memory_order_relaxed);
  }

  void note_try() noexcept {
    last_try_ = steady::now();
    next_try_.store(last_try_ + pause_, std::memory_order_relaxed);
    pause_ = std::min(2 * pause_, longest_pause);
  }

  void note_greeting() noexcept {
    if (steady::now() - last_try_ >= worthwhile_solitude) {
      reset();
    }
  }

  void reset() noexcept {
    pause_ = shortest_pause;
    next_try_.store({}, std::memory_order_relaxed);
  }

 private:
  static constexpr steady::duration shortest_pause = std::chrono::microseconds{16};
  static constexpr steady::duration longest_pause = std::chrono::milliseconds{100};
  static constexpr steady::duration worthwhile_solitude = std::chrono::milliseconds{1};

  std::atomic<steady::time_point> next_try_{steady::time_point{}};
  steady::time_point last_try_;
  steady::duration pause_ = shortest_pause;
};

}  // namespace

/// A thread that has been in a section, until it ends.
class solitude::member : public list_node {
 public:
  member(const member&) = delete;
  member& operator=(const member&) = delete;

  static void seek() noexcept {
    const std::lock_guard lock{mutex_};
    own().is_seeking_ = true;
    own().join_company();
    backoff_.reset();
  }

  /// Leaves the thread inside, as `enter_slowly` does.
  static void greet() noexcept {
    this_thread_.is_inside.store(false, std::memory_order_release);
    const std::lock_guard lock{mutex_};
    own().join_company();
    // Relaxed: the mutex shows it to the next thread that would leave.
    this_thread_.is_inside.store(true, std::memory_order_relaxed);
  }

  /// For a hopeful thread that is inside. It waits for nothing.
  static void try_to_leave() noexcept {
    if (!backoff_.is_over()) {
      return;
    }
    const std::unique_lock lock{mutex_, std::try_to_lock};
    if (!lock) {
      return;
    }
    backoff_.note_try();
    if (!knows_everyone_ || !hooks_.hear_of_forks || !has_heavy_fence()) {
      return;
    }
    for (const member& each : all_) {
      if (each.thread_ != &this_thread_) {
        each.thread_->stands.store(standing::stranger, std::memory_order_relaxed);
      }
    }
    if (!heavy_fence()) {
      return;
    }
    for (const member& each : all_) {
      // Acquire: all that the thread did in its sections comes before the plain operations.
      if (each.thread_ != &this_thread_ &&
          each.thread_->is_inside.load(std::memory_order_acquire)) {
        return;
      }
    }
    lone_ = &this_thread_;
    this_thread_.stands.store(standing::alone, std::memory_order_relaxed);
  }

 private:
  enum class stage : std::uint8_t { unlisted, listed, ended };

  /// Lives for as long as this code is loaded.
  struct hooks {
    hooks() = default;
    hooks(const hooks&) = delete;
    hooks& operator=(const hooks&) = delete;
    ~hooks() {
      const std::lock_guard lock{mutex_};
      end_solitude();
      knows_everyone_ = false;
      if (key_) {
        ::pthread_key_delete(*key_);
      }
    }

    // It holds no lock across the fork, since other handlers may wait for threads that greet.
    bool hear_of_forks = ::pthread_atfork(nullptr, nullptr, &start_anew) == 0;
  };

  member() = default;

  static member& own() noexcept {
    static thread_local member self;
    return self;
  }

  void join_company() noexcept {
    end_solitude();
    if (knows_everyone_ && stage_ != stage::listed) {
      knows_everyone_ = stage_ == stage::unlisted && enlist();
    }
    thread_->stands.store(is_seeking_ ? standing::hopeful : standing::in_company,
                          std::memory_order_relaxed);
  }

  static void end_solitude() noexcept {
    presence* const lone = std::exchange(lone_, nullptr);
    if (lone == nullptr) {
      return;
    }
    backoff_.note_greeting();
    // As a stranger it stops at its next section. Otherwise it might be inside at every look.
    lone->stands.store(standing::stranger, std::memory_order_relaxed);
    if (lone != &this_thread_) {
      heavy_fence_at_any_cost();
      while (lone->is_inside.load(std::memory_order_acquire)) {
        std::this_thread::yield();
      }
    }
  }

  // A key's destructor runs after those of all `thread_local` objects, which may use whorl. It also
  // runs for a thread that first comes from another key's destructor, as theirs would not.
  bool enlist() noexcept {
    if (pthread_key_t made{}; !key_ && ::pthread_key_create(&made, &thread_ends) == 0) {
      key_ = made;
    }
    if (!key_ || ::pthread_setspecific(*key_, this) != 0) {
      return false;
    }
    all_.push_back(*this);
    stage_ = stage::listed;
    return true;
  }

  static void thread_ends(void* /*self*/) noexcept {
    const std::lock_guard lock{mutex_};
    if (lone_ == &this_thread_) {
      end_solitude();
    }
    if (knows_everyone_) {
      all_.erase(own());
    }
    own().stage_ = stage::ended;
    this_thread_.stands.store(standing::stranger, std::memory_order_relaxed);
  }

  /// The child of a fork has none of the other threads, though one may have held the mutex.
  static void start_anew() noexcept {
    std::construct_at(&mutex_);
    all_ = {};
    if (own().stage_ == stage::listed) {
      all_.push_back(own());
    }
    lone_ = nullptr;
    this_thread_.stands.store(standing::stranger, std::memory_order_relaxed);
  }

  // The mutex guards the rest.
  static inline constinit std::mutex mutex_;
  static inline constinit intrusive_list<member> all_;
  /// Once a thread could not be listed, nobody is ever alone again, and `all_` is out of use.
  static inline constinit bool knows_everyone_ = true;
  static inline constinit presence* lone_ = nullptr;
  static inline constinit std::optional<pthread_key_t> key_;
  static inline constinit backoff backoff_;
  static const hooks hooks_;

  presence* thread_ = &this_thread_;
  stage stage_ = stage::unlisted;
  bool is_seeking_ = false;
};

const solitude::member::hooks solitude::member::hooks_;

void solitude::seek() noexcept {
  member::seek();
}

void solitude::enter_slowly() noexcept {
  static constinit thread_local unsigned sections = 0;
  if (this_thread_.stands.load(std::memory_order_relaxed) == standing::stranger) {
    member::greet();
  } else if (++sections % sections_between_tries == 0) {
    member::try_to_leave();
  }
}

}  // namespace whorl::detail
