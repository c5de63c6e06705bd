#pragma once

// A spawned task is one record: its fiber, its function and arguments, and its result. The task and
// its handle share the record through one word, `claim_`:
//
//   held       the task runs, and the handle exists;
//   a waiter   the same, and somebody awaits the handle;
//   dropped    the handle is gone, so the task frees the record when it ends;
//   ended      the task has ended, so the handle frees the record when it goes.
//
// Each change is an acquire-release exchange, so whoever comes second sees all that the first did.

#include <whorl/base/frugal_atomic.hpp>
#include <whorl/base/moved.hpp>
#include <whorl/core/fallible.hpp>
#include <whorl/core/frame_pool.hpp>
#include <whorl/core/group.hpp>
#include <whorl/scope/start_call.hpp>

#include <atomic>
#include <concepts>
#include <cstdint>
#include <functional>
#include <tuple>
#include <type_traits>
#include <utility>

namespace whorl::detail {

class spawned_base : public fiber, public pooled {
 public:
  virtual ~spawned_base() = default;

  /// Calls the function. True if that made a coroutine to resume; false if the task has ended.
  virtual bool call() noexcept = 0;

  /// Until `wind_up`: an address whose symbol names the function.
  [[nodiscard]] virtual std::uintptr_t code() const noexcept = 0;

  /// Destroys the function and its arguments. Gives the task's failure, or null if it succeeded.
  virtual failure* wind_up() noexcept = 0;

  /// The task's last use of the record.
  void publish_result() noexcept;

  /// The handle's last use of the record.
  void drop_handle() noexcept;

  [[nodiscard]] bool has_ended() const noexcept {
    return claim_.load(std::memory_order_acquire) == ended;
  }

  /// False if the task has ended; else `wait` will be woken when it does.
  bool add_waiter(waiter& wait) noexcept;

  /// False if `wait` has been or will be woken.
  bool remove_waiter(waiter& wait) noexcept;

 protected:
  explicit spawned_base(group& parent) noexcept : fiber{parent, step::start, role::spawned} {}

 private:
  static constexpr std::uintptr_t held = 0;
  static constexpr std::uintptr_t dropped = 1;
  static constexpr std::uintptr_t ended = 2;

  frugal_atomic<std::uintptr_t> claim_{held};
};

template <class T>
class spawned : public spawned_base {
 public:
  /// False if that has been called before. The task must have ended.
  bool claim_result() noexcept {
    // The task has no more use for its return address.
    return std::exchange(done.continuation, thread_context::suspended) ==
           thread_context::end_of_fiber;
  }

  completion<T> done;

 protected:
  using spawned_base::spawned_base;
};

/// What spawning `fn(args...)` gives in the end.
template <class Fn, class... Args>
using spawn_result_t = final_result_t<owned_t<Fn>, owned_t<Args>...>;

/// Never called. Its symbol names a function object, which has no one address of its own.
template <class Fn>
void function_object() noexcept {}

template <class Fn>
std::uintptr_t code_of([[maybe_unused]] const Fn& fn) noexcept {
  if constexpr (std::is_pointer_v<Fn>) {
    return reinterpret_cast<std::uintptr_t>(fn);
  } else {
    return reinterpret_cast<std::uintptr_t>(&function_object<Fn>);
  }
}

template <class T, class Fn, class... Args>
class spawned_call : public spawned<T> {
  using returned = std::invoke_result_t<Fn, Args...>;

 public:
  template <class... Given>
  explicit spawned_call(group& parent, Given&&... given)
      : spawned<T>{parent}, call_{std::forward<Given>(given)...} {}

  // `wind_up` has destroyed the call.
  ~spawned_call() override {}  // NOLINT(modernize-use-equals-default): that would be deleted.

  [[nodiscard]] std::uintptr_t code() const noexcept final {
    // A wrapper may say which of its arguments, counted from one, is the user's function.
    if constexpr (requires { Fn::function_argument; }) {
      return code_of(std::get<Fn::function_argument>(call_));
    } else {
      return code_of(std::get<0>(call_));
    }
  }

  bool call() noexcept override {
    context.called = code();
    return start_call(*this, this->done, [this]() -> returned { return invoke(); });
  }

  failure* wind_up() noexcept override {
    std::destroy_at(&call_);
    return this->done.result.has_value() ? nullptr : &this->done.result.error();
  }

 private:
  returned invoke() {
    return std::apply(
        [](Fn& fn, Args&... args) -> returned {
          return std::invoke(std::move(fn), std::move(args)...);
        },
        call_);
  }

  union {
    std::tuple<Fn, Args...> call_;
  };
};

}  // namespace whorl::detail

namespace whorl {

/// `fn(args...)` can be run as a task of its own, with copies of both, as by `std::thread`. `fn`
/// may be a coroutine, give any other awaitable, or be a plain function.
template <class Fn, class... Args>
concept spawnable = detail::ownable<Fn> && (detail::ownable<Args> && ...) &&
                    std::invocable<detail::owned_t<Fn>, detail::owned_t<Args>...>;

}  // namespace whorl
