#pragma once

#include <whorl/base/clock.hpp>
#include <whorl/sched/request.hpp>

#include <cstddef>
#include <memory>

namespace whorl::detail {

/// One worker's connection to the outside world: where its I/O goes, and where it sleeps.
/// Completions wake their waiters from inside `poll` and `wait`.
class driver {
 public:
  driver() = default;
  driver(const driver&) = delete;
  driver& operator=(const driver&) = delete;
  virtual ~driver() = default;

  /// Owner only. Hands over what is queued and delivers what has completed, without blocking. It is
  /// cheap when there is nothing to do. If another thread is inside the driver, it may return
  /// having done nothing. `unserved` is how many of the tasks that events have woken are still
  /// queued: the more there are, the more input is left waiting in the kernel.
  virtual void poll(std::size_t unserved) noexcept = 0;

  /// Any thread. Does `poll` for an owner that has stalled, and leaves it only what could block.
  virtual void relieve() noexcept = 0;

  /// Owner only. As `poll`, but if nothing has completed it blocks until something does, until
  /// `interrupt`, or until `deadline`, whose maximum means never. It may return early.
  virtual void wait(clock::time_point deadline) noexcept = 0;

  /// Any thread. Ends the current `wait`, or else the next.
  virtual void interrupt() noexcept = 0;

  /// Owner only. Starts a request, or queues it for the next `poll`. It may complete at once.
  /// Nobody may cancel it before this has returned.
  virtual void submit(request& fresh) noexcept = 0;

  /// Any thread. Has the owner submit a request. The kernel fails those of a thread that exits.
  virtual void post(request& fresh) noexcept = 0;

  /// Any thread, through `request::cancel`. It only leaves word, and completes nothing.
  virtual void cancel(request& unwanted) noexcept = 0;

  /// Any thread. How many requests have been submitted and have not completed.
  [[nodiscard]] virtual std::size_t in_flight() const noexcept = 0;

  /// Owner only, before its thread exits. Completes each request in flight or posts it to `heir`,
  /// unseen by its task. Completions wake their waiters, as in `poll`. Another thread may be the
  /// owner afterwards.
  virtual void hand_over(driver& heir) noexcept = 0;

  /// Gives back the descriptors and buffers, after `hand_over` and once the owner has ended. Other
  /// threads may still interrupt or cancel, but nobody may poll.
  virtual void close() noexcept {}

  /// Undoes `close`, if that has been called, for the next owner. Throws `std::system_error` or
  /// `std::bad_alloc`, and may then be called again.
  virtual void reopen() {}

  /// Any thread. A driver of the same kind, for one more worker. Throws `std::system_error`.
  [[nodiscard]] virtual std::unique_ptr<driver> make_sibling() const = 0;

  /// False if a request on a `medium::file`, with an offset, would block the worker.
  [[nodiscard]] virtual bool does_files() const noexcept = 0;

  /// False if it would only make the system call for a write to a socket, which a task can do for
  /// less. It is then given just those that find the socket full.
  [[nodiscard]] virtual bool does_sends() const noexcept { return true; }
};

/// The driver of this worker. Aborts with a message on any other thread.
driver& current_driver() noexcept;

}  // namespace whorl::detail
