#pragma once

#include <whorl/core/fallible.hpp>
#include <whorl/inspect/dump.hpp>
#include <whorl/runtime/error_sink.hpp>
#include <whorl/runtime/gate.hpp>
#include <whorl/runtime/promised.hpp>
#include <whorl/runtime/rejection.hpp>
#include <whorl/runtime/root_group.hpp>
#include <whorl/runtime/runtime_options.hpp>
#include <whorl/runtime/timetable.hpp>
#include <whorl/sched/stats.hpp>
#include <whorl/scope/handle.hpp>
#include <whorl/sync/event.hpp>

#include <atomic>
#include <chrono>
#include <concepts>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <variant>

namespace whorl {
namespace detail {

class scheduler;
class stall_reporter;

/// Calls a submitted function. Being an argument, the permit lasts exactly as long as the task.
struct call_with_permit {
  static constexpr std::size_t function_argument = 2;

  template <class Fn, class... Args>
  std::invoke_result_t<Fn, Args...> operator()(gate::permit&& /*room*/, Fn&& fn,
                                               Args&&... args) const {
    return std::invoke(std::forward<Fn>(fn), std::forward<Args>(args)...);
  }
};

/// Submitted with a task, it runs that.
struct run_task {
  template <class T>
  task<T> operator()(task<T>&& work) const noexcept {
    return std::move(work);
  }
};

}  // namespace detail

/// A runtime goes through these in order.
enum class runtime_state : std::uint8_t { running, shutting_down, terminated };

/// `fn(args...)` can be called again and again on the same copies of both.
template <class Fn, class... Args>
concept repeatable = std::invocable<detail::owned_t<Fn>&, detail::owned_t<Args>&...>;

/// Worker threads, and the tasks submitted to them. Any thread may call its members. A call is from
/// *outside* unless it is made by one of the runtime's own tasks or blocking calls.
///
/// The child of a `fork` that is made while a runtime exists must call `exec` or `_exit`. Using,
/// destroying or making a runtime there aborts the child with a message, and the parent goes on.
class runtime {
 public:
  /// Starts the workers. Throws `usage_error` for a bad option, `std::invalid_argument` for a bad
  /// `WHORL_WORKERS` or `WHORL_BACKEND`, and `std::system_error` if the system refuses a resource.
  explicit runtime(runtime_options options = {});
  runtime(const runtime&) = delete;
  runtime& operator=(const runtime&) = delete;

  /// Cancels the tasks that are left, and waits for them. Aborts unless called from outside.
  ~runtime();

  /// Runs `fn(args...)` as a task, with copies of both that last until it ends. If it fails and
  /// nobody reads the handle, the failure goes to the error handler.
  ///
  /// From outside, it throws `rejected` after a shutdown, and follows `runtime_options::when_full`
  /// if the runtime is full; where that would block a worker, it throws `usage_error`.
  template <class Fn, class... Args>
    requires spawnable<Fn, Args...>
  handle<detail::spawn_result_t<Fn, Args...>> submit(Fn&& fn, Args&&... args) {
    std::optional<detail::gate::permit> room = room_by_policy();
    if (!room) [[unlikely]] {
      return overflow(std::forward<Fn>(fn), std::forward<Args>(args)...);
    }
    auto submitted = accept(std::move(*room), std::forward<Fn>(fn), std::forward<Args>(args)...);
    if (!submitted) [[unlikely]] {
      reject();
    }
    return submitted;
  }

  void submit(...) = delete;  // Write (f, x), not (f(x)); x may need std::ref or std::move.

  /// As `submit`, but if the runtime is full or shut down it gives an empty handle at once, and
  /// leaves `fn` and `args` untouched.
  template <class Fn, class... Args>
    requires spawnable<Fn, Args...>
  [[nodiscard]] handle<detail::spawn_result_t<Fn, Args...>> try_submit(Fn&& fn, Args&&... args) {
    handle<detail::spawn_result_t<Fn, Args...>> submitted;
    if (std::optional<detail::gate::permit> room = find_room(detail::gate::patience::none)) {
      submitted = accept(std::move(*room), std::forward<Fn>(fn), std::forward<Args>(args)...);
    }
    if (!submitted) {
      ++rejections_;
    }
    return submitted;
  }

  /// As `submit`, with the call made no sooner than `delay` from now. Cancelling the handle before
  /// then drops it. `shutdown` waits for it.
  template <class Rep, class Period, class Fn, class... Args>
    requires spawnable<Fn, Args...>
  handle<detail::spawn_result_t<Fn, Args...>> submit_after(std::chrono::duration<Rep, Period> delay,
                                                           Fn&& fn, Args&&... args) {
    return submit(detail::run_at<detail::spawn_result_t<Fn, Args...>>,
                  detail::later_by(clock::now(), detail::clamp_duration(delay)),
                  detail::package(std::forward<Fn>(fn), std::forward<Args>(args)...));
  }

  /// As `submit`, with a call at every multiple of `period` from now. Calls never overlap: the
  /// times that a slow one misses are skipped. The series ends when its handle is cancelled, when a
  /// call throws, or with the last call that began before `shutdown`. Throws
  /// `usage_error` if `period` is not positive.
  template <class Rep, class Period, class Fn, class... Args>
    requires repeatable<Fn, Args...>
  handle<> submit_at_fixed_rate(std::chrono::duration<Rep, Period> period, Fn&& fn,
                                Args&&... args) {
    return submit_series({detail::clamp_duration(period), spacing::fixed_rate, shut_down_},
                         std::forward<Fn>(fn), std::forward<Args>(args)...);
  }

  /// As `submit_at_fixed_rate`, with each call made `delay` after the end of the one before.
  template <class Rep, class Period, class Fn, class... Args>
    requires repeatable<Fn, Args...>
  handle<> submit_with_fixed_delay(std::chrono::duration<Rep, Period> delay, Fn&& fn,
                                   Args&&... args) {
    return submit_series({detail::clamp_duration(delay), spacing::fixed_delay, shut_down_},
                         std::forward<Fn>(fn), std::forward<Args>(args)...);
  }

  /// Runs `operand` as a task, blocks until it ends, and gives its result or throws its exception.
  /// It needs no room. Throws `rejected` after a shutdown, and `usage_error` on a worker.
  template <awaitable Operand>
  detail::task_result_t<Operand> block_on(Operand&& operand) {
    detail::refuse_to_block_a_worker("runtime::block_on");
    handle<detail::task_result_t<Operand>> root;
    if (gate_.is_open() || is_called_from_inside()) {
      root = root_.try_spawn(detail::run_task{}, whorl::to_task(std::forward<Operand>(operand)));
    }
    if (!root) {
      reject();
    }
    return root.get();
  }

  void block_on(...) = delete;  // Pass a call such as f(), not f.

  /// Refuses outside work from now on, and lets all that was accepted finish, with whatever that
  /// starts. It does not wait. A submission that races with it is either run or refused.
  void shutdown() noexcept;

  /// As `shutdown`, and cancels all tasks.
  void shutdown_now() noexcept;

  /// Blocks until the runtime has terminated and its threads have ended, and gives true; or gives
  /// false after `limit`. Throws `usage_error` on a worker.
  template <class Rep, class Period>
  [[nodiscard]] bool await_termination(std::chrono::duration<Rep, Period> limit) {
    return await_termination_within(detail::clamp_duration(limit));
  }

  /// How far it has come with shutting down. Any thread may ask.
  [[nodiscard]] runtime_state state() const noexcept;

  /// How this runtime does I/O, and why.
  [[nodiscard]] const backend_choice& backend() const noexcept { return backend_; }

  /// The counters as they are about now. It stops no worker.
  [[nodiscard]] runtime_stats stats() const;

 private:
  friend class serial_executor;
  friend class signal_dumper;

  using spacing = detail::timetable::spacing;

  [[nodiscard]] bool is_called_from_inside() const noexcept;
  [[nodiscard]] bool follows(rejection_policy policy) const noexcept;
  std::optional<detail::gate::permit> find_room(detail::gate::patience wait);
  /// Nothing if the work is for the caller or the rejection handler. Throws `rejected`.
  std::optional<detail::gate::permit> room_by_policy();
  [[noreturn]] void reject();
  void hand_off(task<> refused);
  bool await_termination_within(clock::duration limit);

  /// Gives an empty handle if the runtime has terminated.
  template <class Fn, class... Args>
  handle<detail::spawn_result_t<Fn, Args...>> accept(detail::gate::permit room, Fn&& fn,
                                                     Args&&... args) {
    return root_.try_spawn(detail::call_with_permit{}, std::move(room), std::forward<Fn>(fn),
                           std::forward<Args>(args)...);
  }

  template <class Fn, class... Args, class T = detail::spawn_result_t<Fn, Args...>>
  handle<T> overflow(Fn&& fn, Args&&... args) {
    using detail::owned_t;
    handle<T> submitted;
    detail::promised<T> promise{submitted, on_error_};
    if constexpr (!awaitable<std::invoke_result_t<owned_t<Fn>, owned_t<Args>...>>) {
      if (follows(rejection_policy::run_in_caller)) {
        detail::call_into(promise.result(), owned_t<Fn>(detail::pass<Fn>(fn)),
                          owned_t<Args>(detail::pass<Args>(args))...);
        return submitted;
      }
    }
    hand_off(detail::fulfil(std::move(promise),
                            detail::package(std::forward<Fn>(fn), std::forward<Args>(args)...)));
    return submitted;
  }

  template <class Fn, class... Args>
  handle<> submit_series(detail::timetable times, Fn&& fn, Args&&... args) {
    return submit(detail::repeat<detail::owned_t<Fn>, detail::owned_t<Args>...>, times,
                  std::forward<Fn>(fn), std::forward<Args>(args)...);
  }

  runtime_options options_;
  detail::error_sink on_error_;
  backend_choice backend_{};
  detail::gate gate_;
  event shut_down_;
  std::atomic<std::uint64_t> rejections_{0};
  std::unique_ptr<detail::stall_reporter> stalls_;
  std::unique_ptr<detail::scheduler> scheduler_;
  detail::root_group root_;
  detail::dump_registration in_dumps_{root_};
};

}  // namespace whorl
