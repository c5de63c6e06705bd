#pragma once

// Each job is a task of the runtime from the start, so that shutdown and back-pressure see it, and
// holds a ticket for a line. It gets into the line when it starts or when `submit` returns,
// whichever is first. Any sooner, and a submitter that waits for room could hold up the very jobs
// that have it.

#include <whorl/base/intrusive_list.hpp>
#include <whorl/runtime/promised.hpp>
#include <whorl/runtime/runtime.hpp>
#include <whorl/sync/event.hpp>

#include <memory>
#include <utility>

namespace whorl {
namespace detail {

struct serial_line;

class serial_ticket : public list_node {
 public:
  explicit serial_ticket(std::shared_ptr<serial_line> line) noexcept : line_{std::move(line)} {}
  serial_ticket(const serial_ticket&) = delete;
  serial_ticket& operator=(const serial_ticket&) = delete;

  /// Leaves the line, wherever in it the ticket is.
  ~serial_ticket();

  /// Gets into the line, unless it has already.
  void line_up() noexcept;

  /// Set when the ticket is first in line.
  event turn;

 private:
  std::shared_ptr<serial_line> line_;
  bool is_in_line_ = false;
};

template <class T>
fallible<T> run_in_turn(std::shared_ptr<serial_ticket> ticket, task<T> work) {
  ticket->line_up();
  outcome<> waited = co_await whorl::attempt(ticket->turn.wait());
  if (!waited) {
    co_return waited.take_error();
  }
  co_return co_await whorl::attempt(std::move(work));
}

}  // namespace detail

/// Runs jobs on a runtime one at a time, in the order of their submission. A coroutine keeps its
/// turn while it is suspended. Copies share one order, and any thread may use them; jobs go on when
/// all copies are gone.
class serial_executor {
 public:
  explicit serial_executor(runtime& host);

  /// As `runtime::submit`. Cancelling a job that waits for its turn drops it.
  template <class Fn, class... Args>
    requires spawnable<Fn, Args...>
  handle<detail::spawn_result_t<Fn, Args...>> submit(Fn&& fn, Args&&... args) const {
    const auto ticket = std::make_shared<detail::serial_ticket>(line_);
    auto submitted =
        host_->submit(detail::run_in_turn<detail::spawn_result_t<Fn, Args...>>, ticket,
                      detail::package(std::forward<Fn>(fn), std::forward<Args>(args)...));
    ticket->line_up();
    return submitted;
  }

 private:
  runtime* host_;
  std::shared_ptr<detail::serial_line> line_;
};

}  // namespace whorl
