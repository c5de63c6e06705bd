#pragma once

#include <whorl/runtime/runtime.hpp>
#include <whorl/sched/blocking.hpp>

#include <utility>

namespace whorl {

/// A runtime's blocking pool, as an executor. It is a cheap reference to the runtime, which any
/// thread may use.
class blocking_executor {
 public:
  explicit blocking_executor(runtime& host) noexcept : host_{&host} {}

  /// Submits a task that awaits `blocking(fn, args...)`, and so throws what `runtime::submit` does.
  template <class Fn, class... Args>
    requires blocking_call<Fn, Args...>
  auto submit(Fn&& fn, Args&&... args) const {
    return host_->submit(detail::run_task{},
                         whorl::to_task(detail::make_blocking_operation(
                             std::forward<Fn>(fn), std::forward<Args>(args)...)));
  }

 private:
  runtime* host_;
};

}  // namespace whorl
