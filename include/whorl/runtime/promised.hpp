#pragma once

// Work that is done somewhere other than in a runtime's own task, and yet has a `handle`.

#include <whorl/core/fallible.hpp>
#include <whorl/runtime/error_sink.hpp>
#include <whorl/sched/call_into.hpp>
#include <whorl/scope/handle.hpp>

#include <functional>
#include <memory>
#include <utility>

namespace whorl::detail {

/// The parent of a record whose fiber never runs.
group& no_group() noexcept;

/// The far end of a handle. The handle becomes ready when this is destroyed, with whatever has been
/// put in `result()`: if nothing, the work counts as cancelled.
template <class T>
class promised {
  struct record final : spawned<T> {
    record() noexcept : spawned<T>{no_group()} {}
    bool call() noexcept override { return false; }
    [[nodiscard]] std::uintptr_t code() const noexcept override { return 0; }
    failure* wind_up() noexcept override { return nullptr; }
  };

  struct publisher {
    error_sink on_error;
    void operator()(record* settled) const noexcept {
      if (!settled->done.result.has_value()) {
        settled->done.result.error().report_if_unread(on_error);
      }
      settled->publish_result();
    }
  };

 public:
  /// Points `near_end` at the result. A failure that nobody reads goes to `on_error`.
  promised(handle<T>& near_end, error_sink on_error)
      : record_{new record, publisher{std::move(on_error)}} {
    near_end = handle<T>{*record_};
  }

  /// Whether the handle has been cancelled.
  [[nodiscard]] bool is_cancelled() const noexcept { return record_->is_cancelled(); }

  outcome<T>& result() noexcept { return record_->done.result; }

 private:
  std::unique_ptr<record, publisher> record_;
};

/// A task that owns `fn` and `args`, and does what spawning them would do.
template <class Fn, class... Args>
fallible<spawn_result_t<Fn, Args...>> call_in_task(Fn fn, Args... args) {
  outcome<spawn_result_t<Fn, Args...>> result = failure::cancellation();
  if constexpr (awaitable<std::invoke_result_t<Fn, Args...>>) {
    auto child = whorl::to_task(std::invoke(std::move(fn), std::move(args)...));
    result = co_await whorl::attempt(std::move(child));
  } else {
    call_into(result, std::move(fn), std::move(args)...);
  }
  co_return std::move(result);
}

template <class Fn, class... Args>
task<spawn_result_t<Fn, Args...>> package(Fn&& fn, Args&&... args) {
  return call_in_task<owned_t<Fn>, owned_t<Args>...>(pass<Fn>(fn), pass<Args>(args)...);
}

template <class T>
task<> fulfil(promised<T> promise, task<T> work) {
  if (!promise.is_cancelled()) {
    promise.result() = co_await whorl::attempt(std::move(work));
  }
}

}  // namespace whorl::detail
