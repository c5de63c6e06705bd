#pragma once

// What the io_uring and epoll drivers share. A request is *started*, *settled* when its result is
// known, and *completed* in `deliver`, which is the only place that calls out. So nothing recurses,
// and no request goes away under any other function here.
//
// A read of a socket that was empty a moment ago, or that carries bulk, is *deferred*, and started
// with a small batch when the worker has room for more. A worker that keeps up starts it at the
// next poll. At one that does not, messages queue in their sockets: each is then read, handled and
// answered while it is still in the cache, and its sender has nobody to wake.
//
// One lock guards all of it. The owner holds it even while it sleeps, and the monitor only tries
// it. Other threads never submit, because the kernel would tie the request to their life: they push
// on `inbox_`, a lock-free stack, and wake the owner.

#include <whorl/base/spin_lock.hpp>
#include <whorl/sched/driver.hpp>

#include "io/readiness_set.hpp"
#include "io/request_list.hpp"

#include <atomic>
#include <cstdint>

namespace whorl::detail {

class kernel_driver : public driver {
 public:
  void poll(std::size_t unserved) noexcept final;
  void relieve() noexcept final;
  void wait(clock::time_point deadline) noexcept final;
  void interrupt() noexcept final;
  void submit(request& fresh) noexcept final;
  void post(request& fresh) noexcept final;
  void cancel(request& unwanted) noexcept final;
  void hand_over(driver& heir) noexcept final;
  void close() noexcept override { watched_.close(); }
  void reopen() override { watched_.reopen(); }
  [[nodiscard]] std::size_t in_flight() const noexcept final { return in_flight_.get(); }

 protected:
  /// As a deadline: do not block.
  static constexpr clock::time_point at_once = clock::time_point::min();

  /// Without the lock: false if `exchange(at_once)` would do nothing.
  [[nodiscard]] virtual bool may_have_news() const noexcept = 0;

  /// Without the lock: whether a worker that has tasks to run had better not ask the kernel yet.
  [[nodiscard]] virtual bool has_just_asked() const noexcept { return false; }

  /// Gives the kernel what is queued and settles what has happened, blocking until `deadline` if
  /// that is nothing. The doorbell of `watched_` ends the blocking.
  virtual void exchange(clock::time_point deadline) noexcept = 0;

  virtual void start(request& fresh) noexcept { start_plainly(fresh); }

  /// Starts a request with a system call of its own.
  void start_plainly(request& fresh) noexcept;

  /// Sees to it that a request that has started, or every such request, settles soon.
  virtual void abort(request& unwanted) noexcept;
  virtual void abort_all() noexcept { watched_.abort_all(); }

  settled_requests settled_;
  readiness_set watched_{settled_};

 private:
  /// A worker that only another thread can wake is `dozing`: on a futex, which is much cheaper to
  /// wake than a ring.
  enum class activity : std::uint32_t { awake, asleep, dozing, interrupted };

  /// Changed under the lock, and read anywhere. Relaxed: it guards no other data.
  class locked_count {
   public:
    [[nodiscard]] std::size_t get() const noexcept {
      return value_.load(std::memory_order_relaxed);
    }
    void add(int change) noexcept { value_.store(get() + change, std::memory_order_relaxed); }

   private:
    std::atomic<std::size_t> value_{0};
  };

  void doze() noexcept;
  void admit(request& fresh) noexcept;
  void defer(request& fresh) noexcept;
  void start_deferred(std::size_t room) noexcept;
  void advance(clock::time_point deadline, std::size_t batch) noexcept;
  void withdraw(request& unwanted) noexcept;
  void deliver() noexcept;
  void send_to_owner(request& letter) noexcept;
  void read_inbox() noexcept;
  [[nodiscard]] bool is_worth_polling() const noexcept;

  spin_lock lock_;
  /// The holder of the lock is not the owner.
  bool is_relieving_ = false;
  request_list deferred_;
  /// Takes all new requests, during a hand-over.
  driver* heir_ = nullptr;
  locked_count in_flight_;
  locked_count deferred_count_;

  alignas(cache_line) std::atomic<request*> inbox_{nullptr};
  std::atomic<activity> activity_{activity::awake};
};

}  // namespace whorl::detail
