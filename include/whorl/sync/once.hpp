#pragma once

#include <whorl/base/moved.hpp>
#include <whorl/base/stored.hpp>
#include <whorl/core/eager_awaiter.hpp>
#include <whorl/core/fallible.hpp>
#include <whorl/scope/when_all.hpp>
#include <whorl/sync/mutex.hpp>

#include <atomic>
#include <cstdint>
#include <functional>
#include <optional>
#include <type_traits>
#include <utility>

namespace whorl {

/// A value that is computed when it is first asked for, by one task for all who ask. Tasks on any
/// thread may use it. Destroying it while they do aborts with a message.
template <class T = void>
class once {
  using reference = std::add_lvalue_reference_t<T>;

 public:
  /// Gives a reference to the value, awaiting `compute()` for it unless another task has done so or
  /// is doing so. If that throws, all who were waiting get the exception, and the next to ask
  /// starts afresh. Cancelling it throws `cancelled`; if this task was computing, a waiter takes
  /// over with its own `compute`.
  template <class Compute>
    requires async_function<detail::owned_t<Compute>&>
  [[nodiscard]] auto get(Compute&& compute) {
    detail::refuse_fragile_temporaries<Compute>();
    auto is_there = [this](auto& /*nothing*/) { return has_value(); };
    auto provide = [this, owned = detail::pass<Compute>(compute)]() mutable {
      return share(std::move(owned));
    };
    auto wait = detail::eagerly<void>(is_there, std::move(provide));
    return get_awaiter<decltype(wait)>{*this, std::move(wait)};
  }

  /// Whether the value is there. Acquire: whoever sees true sees the value.
  [[nodiscard]] bool has_value() const noexcept {
    return has_value_.load(std::memory_order_acquire);
  }

 private:
  /// Gives the value once `Wait` has ended well.
  template <class Wait>
  class get_awaiter : public Wait {
   public:
    get_awaiter(once& owner, Wait wait) : Wait{std::move(wait)}, owner_{&owner} {}

    outcome<reference> await_outcome() {
      outcome<> waited = Wait::await_outcome();
      if constexpr (std::is_void_v<T>) {
        return waited;
      } else {
        return waited ? outcome<reference>{*owner_->value_}
                      : outcome<reference>{waited.take_error()};
      }
    }

    reference await_resume() {
      Wait::await_resume();
      return static_cast<reference>(*owner_->value_);
    }

   private:
    once* owner_;
  };

  template <class Compute>
  fallible<> share(Compute compute) {
    if (has_value()) {
      co_return {};
    }
    // Relaxed: it changes only under the mutex, where it is read again.
    const std::uint64_t failures_before = failures_.load(std::memory_order_relaxed);
    outcome<mutex::guard> turn = co_await attempt(computing_.lock());
    if (!turn) {
      co_return turn.take_error();
    }
    if (has_value()) {
      co_return {};
    }
    if (failures_.load(std::memory_order_relaxed) != failures_before) {
      co_return last_failure_.share();
    }
    auto computed = co_await attempt(std::invoke(compute));
    if (!computed) {
      co_return remember(computed.take_error());
    }
    value_.emplace(std::move(*computed));
    has_value_.store(true, std::memory_order_release);
    co_return {};
  }

  failure remember(failure why) noexcept {
    if (!why.is_cancellation()) {
      last_failure_ = why.share();
      failures_.fetch_add(1, std::memory_order_relaxed);
    }
    return why;
  }

  mutex computing_;
  std::atomic<bool> has_value_{false};
  std::optional<detail::value_t<T>> value_;
  std::atomic<std::uint64_t> failures_{0};
  failure last_failure_ = failure::cancellation();
};

}  // namespace whorl
