#pragma once

#include <whorl/runtime/promised.hpp>
#include <whorl/runtime/runtime.hpp>
#include <whorl/runtime/serial_job.hpp>

#include <memory>
#include <optional>
#include <utility>

namespace whorl {

/// Runs jobs on a runtime one at a time, in the order of their submission. A coroutine keeps its
/// turn while it is suspended. Copies share one order, and any thread may use them; jobs go on when
/// all copies are gone.
class serial_executor {
 public:
  /// Throws `std::bad_alloc`.
  explicit serial_executor(runtime& host);

  /// As `runtime::submit`. Cancelling a job that waits for its turn drops it. A job for which the
  /// runtime has no room takes its place in the order when it is run.
  template <class Fn, class... Args>
    requires spawnable<Fn, Args...>
  handle<detail::spawn_result_t<Fn, Args...>> submit(Fn&& fn, Args&&... args) const {
    using result_type = detail::spawn_result_t<Fn, Args...>;
    using job = detail::serial_job<result_type, detail::call_with_permit, detail::gate::permit,
                                   detail::owned_t<Fn>, detail::owned_t<Args>...>;
    // Room comes first, or a submitter that waits for it could hold up the very jobs that have it.
    std::optional<detail::gate::permit> room = host_->room_by_policy();
    if (!room) [[unlikely]] {
      return host_->overflow(detail::run_in_turn<result_type>, line_,
                             detail::package(std::forward<Fn>(fn), std::forward<Args>(args)...));
    }
    job* const made =
        host_->root_.try_make_member<job>(line_, detail::call_with_permit{}, std::move(*room),
                                          std::forward<Fn>(fn), std::forward<Args>(args)...);
    if (made == nullptr) [[unlikely]] {
      host_->reject();
    }
    made->line_up();
    return handle<result_type>{*made};
  }

 private:
  runtime* host_;
  std::shared_ptr<detail::serial_line> line_;
};

}  // namespace whorl
