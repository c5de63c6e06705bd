#pragma once

#include <whorl/base/intrusive_list.hpp>

#include <system_error>

namespace whorl::detail {

class blocking_pool;

/// Something to do on a thread of the blocking pool. It may be moved only before it is queued.
class blocking_job : public list_node {
 public:
  /// The pool of the running task; null on a plain thread, and in a runtime that has none.
  [[nodiscard]] static blocking_pool* current_pool() noexcept;

  /// Gives an error, having queued nothing, if the pool has no thread and cannot start one.
  [[nodiscard]] std::error_code enqueue(blocking_pool& pool) noexcept;

  /// Any thread. True if the job had not started, and now never will.
  bool try_dequeue() noexcept;

 protected:
  blocking_job() = default;
  blocking_job(blocking_job&& /*unqueued*/) noexcept {}
  ~blocking_job() = default;

  /// The work itself.
  virtual void execute() noexcept = 0;

  /// Called on the same thread, once that is free for other jobs. The pool does not touch the job
  /// again.
  virtual void executed() noexcept = 0;

 private:
  friend class blocking_pool;

  blocking_pool* pool_ = nullptr;
};

}  // namespace whorl::detail
