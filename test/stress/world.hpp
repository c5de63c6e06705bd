#pragma once

// The books are kept with relaxed atomics throughout. Anything stronger would order the threads,
// and hide from ThreadSanitizer an ordering that the library has failed to give.

#include <whorl/runtime/runtime.hpp>
#include <whorl/sync/channel.hpp>
#include <whorl/sync/mutex.hpp>
#include <whorl/sync/semaphore.hpp>
#include <whorl/sync/shared_mutex.hpp>

#include <array>
#include <atomic>
#include <cstdint>
#include <exception>
#include <memory>

namespace whorl::stress {

/// Unless the promise holds, prints it and aborts.
void require(bool holds, const char* promise) noexcept;

class tally {
 public:
  /// Gives the count before.
  std::int64_t add(std::int64_t amount = 1) noexcept {
    return count_.fetch_add(amount, std::memory_order_relaxed);
  }
  [[nodiscard]] std::int64_t value() const noexcept {
    return count_.load(std::memory_order_relaxed);
  }

 private:
  std::atomic<std::int64_t> count_{0};
};

/// Over all programs.
inline tally tasks_run;
inline tally operations_run;

/// What programs throw on purpose.
struct planned_error {
  std::size_t number;
};

/// Every planned error must arrive somewhere, once.
class error_book {
 public:
  error_book() = default;
  ~error_book();

  [[noreturn]] void raise();
  void arrived(planned_error error) noexcept;
  /// Any error but a planned one is a fault.
  void arrived(const std::exception_ptr& error) noexcept;

 private:
  tally raised_;
  std::array<tally, 4096> arrivals_;
};

/// A message must be signed for before it is destroyed.
struct letter {
  letter(std::size_t from, std::size_t position) noexcept : sender{from}, number{position} {}
  ~letter() { require(is_signed_for, "no message is lost"); }

  void sign() noexcept { require(!std::exchange(is_signed_for, true), "no message is doubled"); }

  std::size_t sender;
  std::size_t number;
  bool is_signed_for = false;
};

using message = std::unique_ptr<letter>;

/// A channel that signs for what is left in it at the end.
struct mailbox : channel<message> {
  explicit mailbox(std::size_t room) : channel{room} {}
  ~mailbox();
};

/// What a lock protects.
struct guarded {
  /// The shares of the lock that are held.
  tally shares;
  /// Not atomic, so that a lock which fails to order its holders is a data race.
  std::int64_t writes = 0;
  tally expected_writes;
};

/// What all tasks of one program share.
struct world {
  static constexpr std::int64_t permits = 3;

  world() = default;
  /// Checks that all locks are free, and have lost no write.
  ~world();

  runtime* host = nullptr;
  /// Null, or a second runtime that outlives the host.
  runtime* neighbour = nullptr;
  error_book errors;
  mailbox post{2};

  // Locks are nested only in this order, so a program cannot deadlock.
  semaphore pool{permits};
  shared_mutex table;
  std::array<mutex, 2> mutexes;
  std::array<guarded, 4> behind_lock;
};

}  // namespace whorl::stress
