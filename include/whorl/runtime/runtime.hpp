#pragma once

#include <whorl/core/fallible.hpp>
#include <whorl/runtime/root_group.hpp>
#include <whorl/runtime/runtime_options.hpp>
#include <whorl/scope/handle.hpp>

#include <memory>
#include <stdexcept>
#include <utility>

namespace whorl {
namespace detail {
class scheduler;
}

/// Thrown by `submit` when the runtime takes no more work.
class rejected : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Worker threads, and the tasks submitted to them. Any thread may call its members.
class runtime {
 public:
  /// Starts the workers. Throws `std::invalid_argument` for a bad option or `WHORL_WORKERS`, and
  /// `std::system_error` if the system refuses a resource.
  explicit runtime(runtime_options options = {});
  runtime(const runtime&) = delete;
  runtime& operator=(const runtime&) = delete;

  /// Cancels the tasks that are left, and waits for them. Not from one of its own workers.
  ~runtime();

  /// Runs `fn(args...)` as a task, with copies of both that last until it ends. If it fails and
  /// nobody reads the handle, the failure goes to the error handler. Throws `rejected`.
  template <class Fn, class... Args>
    requires spawnable<Fn, Args...>
  handle<detail::spawn_result_t<Fn, Args...>> submit(Fn&& fn, Args&&... args) {
    auto submitted = root_.try_spawn(std::forward<Fn>(fn), std::forward<Args>(args)...);
    if (!submitted) {
      throw rejected{"whorl: the runtime has shut down"};
    }
    return submitted;
  }

  /// Runs `operand` as a task, blocks until it ends, and gives its result or throws its exception.
  /// Throws `usage_error` on a worker.
  template <awaitable Operand>
  detail::task_result_t<Operand> block_on(Operand&& operand) {
    detail::refuse_to_block_a_worker("runtime::block_on");
    return submit([](auto root) { return root; }, whorl::to_task(std::forward<Operand>(operand)))
        .get();
  }

 private:
  runtime(const runtime_options& options, const std::shared_ptr<const error_handler>& on_error);

  std::unique_ptr<detail::scheduler> scheduler_;
  detail::root_group root_;
};

}  // namespace whorl
